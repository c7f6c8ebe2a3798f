"""A slow decoder of .eck streams and patches that follows docs/eck-format.md, and nothing else."""

import struct
from collections import defaultdict
from itertools import accumulate, product

import numpy as np
from scipy.fft import dct
from scipy.linalg import block_diag

E = list(accumulate(range(3072), lambda e, _: e * 4278222805 >> 32, initial=2**60))
STARTS = [0, 1, *(m * 2**e for e in range(30) for m in (2, 3))]


def squash(z):
    z = max(-3072, min(z, 3071))
    p = min(2**76 // (2**60 + E[abs(z)]), 65535)
    return p if z >= 0 else 65536 - p


def L(n):
    return ((1 + min(n, 4095)) ** 64).bit_length() - 1


class Stream:
    def __init__(self, data):
        self.rest = iter(data + bytes(4))
        self.low, self.high = 0, 2**32 - 1
        self.code = int.from_bytes(next(self.rest) for _ in range(4))

    def decide(self, p):
        mid = self.low + ((self.high - self.low) * p >> 16)
        bit = int(self.code <= mid)
        self.low, self.high = (self.low, mid) if bit else (mid + 1, self.high)
        while self.low >> 24 == self.high >> 24:
            pairs = (self.low, 0), (self.high, 255), (self.code, next(self.rest))
            self.low, self.high, self.code = ((n << 8) % 2**32 + byte for n, byte in pairs)
        return bit

    def counted(self, counts):
        bit = self.decide(max((counts[1] << 16) // counts[0], 1))
        counts[:] = counts[0] + 2, counts[1] + 2 * bit
        return bit

    def learnt(self, w, b, x, rate):
        p = squash(((b << 8) + sum(wi * xi for wi, xi in zip(w, x, strict=True))) >> 16)
        bit = self.decide(p)
        e = ((bit << 16) - p) >> 4
        w[:] = [wi + ((e * rate * xi + 8192) >> 14) for wi, xi in zip(w, x, strict=True)]
        return bit, e


def integers(data, planes, bands, rows, columns):
    stream, Q, M, W, used = Stream(data), *(defaultdict(int) for _ in range(4))
    flags, quiet = defaultdict(lambda: [2, 1]), defaultdict(lambda: [64, 1])
    weights = defaultdict(lambda: [1024 * w for w in (250, 0, -30, 30, 60, -60, 30, 0)])
    biases = {(s, n): -256 * (800 + 150 * max(n - 3, 0)) for s in (0, 1) for n in range(60)}
    order = sorted(product(range(bands), repeat=2), key=lambda band: (sum(band), band[0]))
    for p, (v, u) in product(range(planes), order):
        s, me, up, left = min(p, 1), (p, v, u), (p, v - 1, u), (p, v, u - 1)
        used[me] = stream.counted(flags[s, used[up] + used[left] + (v + u == 0)])
        a, b, signs, seen = 1 + (u == 0), 1 + (v == 0), [0] * 4, 0
        near, broad = defaultdict(int), defaultdict(int)
        places = list(product(range(rows), range(columns))) * used[me]
        for r, c in places:
            near[r, c] = a * M[up, r, c] + b * M[left, r, c]
            broad[r, c] = (a * W[up, r, c] + b * W[left, r, c]) >> 1
        for r, c in places:
            four = (r, c - 1), (r - 1, c), (r, c + 1), (r + 1, c)
            same = (
                2 * (M[me, r, c - 1] + M[me, r - 1, c]) + M[me, r - 1, c - 1] + M[me, r - 1, c + 1]
            )
            further = M[me, r, c - 2] + M[me, r - 2, c]
            beside, around = (sum(found[at] for at in four) for found in (near, broad))
            other = sum((1 + 2 * k) * min(abs(Q[(k, v, u), r, c]), 4095) for k in range(p) if v + u)
            total = (
                12 * same
                + 6 * further
                + 8 * near[r, c]
                + (broad[r, c] >> 1)
                + (around >> 2)
                + 3 * other
            )
            t = L(total >> 1) - 256
            x = [
                L(n) - t
                for n in (4 * same, 4 * near[r, c], 2 * beside, broad[r, c] >> 2, around >> 4)
            ]
            x, level = [t, *x, L(2 * other), L(4 * further)], 0
            while level < 59:
                if total < 6 and not level:
                    bit = stream.counted(quiet[s, total])
                else:
                    bit, e = stream.learnt(weights[s, min(level, 2)], biases[s, level], x, 64)
                    biases[s, level] += e
                if not bit:
                    break
                level += 1
            bits = (STARTS[level + 1] - STARTS[level]).bit_length() - 1
            q = STARTS[level] + sum(stream.decide(30000) << k for k in reversed(range(bits)))
            M[me, r, c] = min(q, 4095)
            W[me, r, c] = (3 * broad[r, c] >> 3) + 160 * M[me, r, c]
            west, north = Q[me, r, c - 1], Q[me, r - 1, c]
            if q:
                y = [west, north] if v + u else [0, 0]
                y.append((Q[left, r, c + 1] - Q[left, r, c - 1]) * (0 < c < columns - 1))
                y.append((Q[up, r + 1, c] - Q[up, r - 1, c]) * (0 < r < rows - 1))
                seen += 1
                x = [2 * L(n) if n > 0 else -2 * L(-n) for n in y]
                q *= 2 * stream.learnt(signs, 0, x, 30 + 6400 // (64 + seen))[0] - 1
            if v + u == 0:
                inside = (
                    5 * west + 4 * north - 2 * Q[me, r - 1, c - 1] + Q[me, r - 1, c + 1] + 4
                ) >> 3
                q += west if not r else north if c in (0, columns - 1) else inside
            Q[me, r, c] = q
    shape = planes, bands, bands, rows, columns
    return np.reshape([Q[i[:3], *i[3:]] for i in np.ndindex(shape)], shape)


def C(n, kind=2):
    return dct(np.eye(n), kind, axis=0, norm="ortho")


def R(upper, n):
    S = np.zeros((n, n))
    S[np.triu_indices(n, 1)] = upper
    return np.linalg.inv(np.eye(n) + S - S.T) @ (np.eye(n) - S + S.T)


def unlapping(blocks):
    same, J = np.eye(6), np.eye(6)[::-1]
    B = np.block([[same, J], [J, -same]])
    V = J @ C(6).T @ np.diag([1.35, 1, 1, 1, 1, 1]) @ C(6, 4) @ J
    inverse = np.linalg.inv(B @ block_diag(same, V) @ B / 2)
    return block_diag(np.eye(10), *[inverse, np.eye(4)] * (blocks - 1), np.eye(6))


def rgb_patches(data):
    """The pixels of an RGB file of method 1 that has one tile."""
    rows, columns = struct.unpack_from("<II", data, 8)
    sections, rest = [], data[16:-4]
    while rest:
        end = 4 + int.from_bytes(rest[:4], "little")
        sections, rest = [*sections, rest[4:end]], rest[end:]
    step, low, high, scale = struct.unpack_from("<fHHB", sections[2])
    angles = np.zeros(213)
    for index, value in struct.iter_unpack("Bb", sections[2][9:]):
        angles[index] = value
    blocks = -(-rows // 16), -(-columns // 16)
    bases = [block_diag(1, R(part / scale, 15)) @ C(16) for part in (angles[3:108], angles[108:])]
    bases = [T / np.linalg.norm(unlapping(3)[:, 16:32] @ T.T, axis=0)[:, None] for T in bases]
    X = np.einsum("pvurc,vy,ux->prycx", step * integers(sections[3], 3, 16, *blocks), *bases)
    X = unlapping(blocks[0]) @ X.reshape(3, 16 * blocks[0], -1) @ unlapping(blocks[1]).T
    ripples, weights = np.zeros_like(X), np.zeros_like(X)
    for p, y, x in np.ndindex(3, X.shape[1] - 3, X.shape[2] - 3):
        if y % 4 == x % 4:
            block = np.s_[p, y : y + 4, x : x + 4]
            entries = C(4) @ X[block] @ C(4).T
            small = abs(entries) <= 0.4 * step
            small[0, 0] = False
            ripples[block] += C(4).T @ (entries * small) @ C(4) / (~small).sum()
            weights[block] += 1 / (~small).sum()
    axes = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
    X = np.einsum("pc,pyx->yxc", R(angles[:3] / 128, 3) @ axes, X - 0.55 * ripples / weights)
    return (low + (X[:rows, :columns] + 128) * (high - low) / 255).round().clip(low, high)
