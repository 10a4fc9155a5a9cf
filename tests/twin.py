"""The paper's training step in plain float64 NumPy, one tuple at a time: slow and obvious."""

from collections import defaultdict

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class Twin:
    def __init__(self, task):
        self.settings, self.verbs, self.gating = task.settings, task.verbs, task.gating
        self.phrase_of = {tuple(pair): at for at, pair in enumerate(task.corpus.pairs.phrases)}
        vectors, matrices, gate = (array.astype(float) for array in task.live())
        self.weights = {"vectors": vectors, "matrices": matrices.transpose(0, 2, 1), "gate": gate}
        self.sums = {
            name: np.full(array.shape, self.settings.initial_sums)
            for name, array in self.weights.items()
        }

    def noun(self, word):
        """Each step returns its value, and a function that passes a gradient back."""
        return self.vector(word + 1)

    def vector(self, row):
        def back(delta):
            if row:  # a missing subject is frozen
                self.gradients["vectors", row] += delta

        return self.weights["vectors"][row], back

    def product(self, matrix, word):
        m, (x, back_x) = self.weights["matrices"][matrix], self.noun(word)

        def back(delta):
            self.gradients["matrices", matrix] += np.outer(delta, x)
            back_x(m.T @ delta)

        return m @ x, back

    def verb_object(self, verb, word):
        c, back_c = self.product(verb, word)
        phrase, fixed = self.phrase_of.get((verb, word)), self.settings.fixed_alpha
        if phrase is None or fixed == 1:
            return c, back_c
        n, back_n = self.vector(self.gating.first_row + phrase)
        w, features = self.weights["gate"], dict(enumerate(self.gating.features[phrase].tolist()))
        features |= dict.fromkeys(self.gating.indicators[phrase].tolist(), 1)
        c2, n2 = c @ c + 0.01, n @ n + 0.01
        if self.settings.agreement:
            features[2] = c @ n / np.sqrt(c2 * n2)
        logit = sum(w[at] * x for at, x in features.items())
        alpha = sigmoid(logit) if fixed is None else fixed

        def back(delta):
            back_c(alpha * delta)
            back_n((1 - alpha) * delta)
            if fixed is None:
                error = alpha * (1 - alpha) * delta @ (c - n)
                for at, x in features.items():
                    self.gradients["gate", at] += error * x
                if self.settings.agreement:
                    back_c(error * w[2] * (n / np.sqrt(c2 * n2) - features[2] * c / c2))
                    back_n(error * w[2] * (c / np.sqrt(c2 * n2) - features[2] * n / n2))

        return alpha * c + (1 - alpha) * n, back

    def factors(self, s, v, o, p, n):
        last = [self.product(self.verbs + p, n)] if p >= 0 else []
        return [self.noun(s), self.verb_object(v, o), *last]

    def score(self, *words):
        return np.prod([value for value, _ in self.factors(*words)], axis=0).sum()

    @staticmethod
    def four(row, drawn):
        """A tuple and its three corruptions."""
        s, v, o, p, n, s2, v2, o2, p2, n2 = row[:10]
        if p < 0:
            return [(s, v, o, p, n), (s2, v, o, p, n), (s, v2, o, p, n), (s, v, o2, p, n)]
        other = drawn[s2][:3] if v2 < 0 else (s2, v2, o2)
        return [(s, v, o, p, n), (*other, p, n), (s, v, o, p2, n), (s, v, o, p, n2)]

    def loss(self, drawn):
        """Eq. 9, leaving its gradients in `self.gradients`."""
        self.gradients, loss, drawn = defaultdict(float), 0.0, drawn.tolist()
        for row in drawn:
            for sign, words in zip((1, -1, -1, -1), self.four(row, drawn), strict=True):
                values, backs = zip(*self.factors(*words), strict=True)
                likelihood = sigmoid(sign * np.prod(values, axis=0).sum())
                loss -= np.log(likelihood)
                for at, back in enumerate(backs):
                    others = np.prod(values[:at] + values[at + 1 :], axis=0)
                    back(sign * (likelihood - 1) * others)
        return loss

    def apply(self, gradients):
        settings = self.settings
        for (name, row), gradient in gradients.items():
            rate = settings.learning_rate
            if name == "gate":
                gradient = gradient + settings.l2 * self.weights[name][row]
                rate *= settings.gate_rate
            by_row = name == "matrices" and settings.row_sums
            self.sums[name][row] += (gradient**2).mean(1, keepdims=True) if by_row else gradient**2
            self.weights[name][row] -= rate * gradient / np.sqrt(self.sums[name][row])

    def step(self, drawn):
        loss = self.loss(drawn)
        self.apply(self.gradients)
        return loss
