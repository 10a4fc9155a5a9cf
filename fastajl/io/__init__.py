"""Files in and out: texts, parses, tables, lists and ratings, stored files and safe outputs."""
