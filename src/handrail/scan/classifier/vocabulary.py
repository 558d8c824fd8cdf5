"""Turns a passage into the reader's token ids, by the unigram model of its pretrained base."""

import math
from collections.abc import Sequence
from functools import lru_cache

PASSAGE_MARK, PADDING, UNKNOWN = 0, 1, 3
FIRST_PIECE = 4
MAX_TOKENS = 512
_WORD_START = "▁"
_UNKNOWN_PIECE = (UNKNOWN, -30.0)
_CACHED_WORDS = 8192


class Vocabulary:
    def __init__(self, pieces: Sequence[tuple[str, float]]) -> None:
        """Takes each piece with its log probability, in the order of their ids from FIRST_PIECE."""
        self._pieces = {piece: (token, score) for token, (piece, score) in enumerate(pieces, FIRST_PIECE)}
        self._longest = max(map(len, self._pieces))
        self._word_ids = lru_cache(_CACHED_WORDS)(self._likeliest_split)

    def ids(self, words: str) -> list[int]:
        tokens = [token for word in words.split() for token in self._word_ids(_WORD_START + word)]
        return [PASSAGE_MARK, *tokens][:MAX_TOKENS]

    def _likeliest_split(self, word: str) -> list[int]:
        best = [(0.0, 0, UNKNOWN)]  # for each prefix: its score, and the start and id of its last piece
        for end in range(1, len(word) + 1):
            choice = (-math.inf, 0, UNKNOWN)
            for start in range(max(0, end - self._longest), end):
                piece = self._pieces.get(word[start:end], _UNKNOWN_PIECE if start == end - 1 else None)
                if piece and best[start][0] + piece[1] > choice[0]:
                    choice = (best[start][0] + piece[1], start, piece[0])
            best.append(choice)
        tokens: list[int] = []
        end = len(word)
        while end:
            _, end, token = best[end]
            if token != UNKNOWN or tokens[-1:] != [UNKNOWN]:
                tokens.append(token)
        return tokens[::-1]
