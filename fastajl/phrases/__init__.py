"""From sentences to the occurrences of phrases, and from typed words to a phrase."""
