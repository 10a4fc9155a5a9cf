"""A small pretrained sentence encoder, used without labels. It needs the `benchmarks` extra."""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

from fastajl.lang.en import dictionary_forms
from fastajl.models.scorer import unit
from fastajl.phrases.typed import FILLERS, PLACEHOLDERS
from fastajl.tagging.locating import tokens_of

REPOSITORY = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers' weights, as ONNX
BATCH, LONGEST = 32, 256  # texts; word pieces, which is the model's own limit


class Encoder:
    def __init__(self, threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        weights = hf_hub_download(REPOSITORY, "onnx/model.onnx")
        self.session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
        tokenizer.truncation, tokenizer.padding = Truncation(LONGEST), None
        self.tokenizer = tokenizer.compile()

    def vectors(self, texts):
        """The mean of each text's last layer, of unit length. A batch is of one length."""
        distinct = list(dict.fromkeys(texts))
        pieces = [self.tokenizer.encode(text).ids for text in distinct]
        lengths, found = np.array([*map(len, pieces)]), {}
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            for batch in np.array_split(rows, -(-len(rows) // BATCH)):
                ids = np.array([pieces[at] for at in batch], np.int64)
                inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
                layer = self.session.run(None, inputs | {"input_ids": ids})[0]
                found.update(zip((distinct[at] for at in batch), layer.mean(axis=1), strict=True))
        return unit(np.array([found[text] for text in texts]))

    def literalness(self, uses):
        """The cosine of each phrase with the rest of its sentence."""
        phrases = self.vectors([use.phrase for use in uses])
        rests = self.vectors([without(use.phrase, use.sentence) for use in uses])
        return (phrases * rests).sum(axis=1)


def _forms(token):
    return {form for kind in ("noun", "verb") for form in dictionary_forms(token.lower(), kind)}


def without(phrase, sentence):
    """The sentence less the phrase's words, however inflected, where they stand closest."""
    tokens = tokens_of(sentence)
    words = [_forms(word) for word in tokens_of(phrase) if word not in FILLERS | PLACEHOLDERS]
    forms = [*map(_forms, tokens)]
    places = [some for word in words if (some := [at for at, f in enumerate(forms) if f & word])]
    choices = (
        {min(some, key=lambda at: abs(at - centre)) for some in places}
        for centre in min(places, key=len, default=())
    )
    cut = min(choices, key=lambda chosen: max(chosen) - min(chosen), default=())
    return " ".join(token for at, token in enumerate(tokens) if at not in cut)
