"""gensim's side of benchmarks/contexts.py. It trains from a file, which is its fastest way."""

import json
import sys
import time

from gensim.models import Word2Vec
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from gensim.models.word2vec import LineSentence


def skip_gram(file, settings):
    """The model, and the seconds of its epochs."""
    model = Word2Vec(sg=1, **settings)
    model.build_vocab(corpus_file=str(file))
    began = time.perf_counter()
    model.train(corpus_file=str(file), total_words=model.corpus_total_words, epochs=model.epochs)
    return model, time.perf_counter() - began


def phrases_and_vectors(lemmas, settings):
    phrases = Phrases(LineSentence(lemmas), connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
    with open(joined := f"{lemmas}.phrases", "w", encoding="utf-8") as file:
        file.writelines(" ".join(phrases[sentence]) + "\n" for sentence in LineSentence(lemmas))
    skip_gram(joined, settings)[0].wv.save(f"{lemmas}.vectors")


if __name__ == "__main__":
    phrases_and_vectors(sys.argv[1], json.loads(sys.argv[2]))
