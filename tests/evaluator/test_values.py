"""What the evaluator knows, and that it knows nothing that may be false."""

import copy
import textwrap

import pytest

from support.evaluation import UNKNOWN as U
from support.evaluation import seen

AGREES_WITH_PYTHON = {
    "factories": """
        def outer(a, b=2):
            def inner(c, *, d=4):
                return a * 1000 + b * 100 + c * 10 + d
            return inner
        see(outer(1)(3)); see(outer(b=5, a=6)(7, d=8))""",
    "star arguments": """
        def f(a, *rest, k=1, **more):
            return a, rest, k, more
        options = dict(k=2, z=3)
        see(f(*[1, 2, 3], **options)); see(f(1, **{**options, "k": 9}))""",
    "dicts": """
        d = {"a": 1, (1, 2): 5}
        d["b"] = 2; d.update(c=3); d.setdefault("a", 7); e = d; e["a"] += 1
        see(d.pop("b")); see(d); see(d.get("x", 4)); see("c" in d); see([k for k in d])
        see({k: v * 2 for k, v in zip("xy", (1, 2))} | {"x": 0})""",
    "lists": """
        xs = [3, 1]; ys = xs; ys += [2]; xs.append(0); xs.insert(0, 9); xs[1] = 4
        first, *rest, last = xs
        see((first, rest, last, xs.pop(), sorted(xs), xs[::-1], len(xs), sum(xs), max(xs)))""",
    "classes": """
        class Base:
            warps = 2
            def __init__(self, n): self.n = n
            @property
            def threads(self): return 32 * self.warps
            @staticmethod
            def twice(x): return 2 * x
            @classmethod
            def make(cls): return cls(5)
        class Child(Base):
            warps = 3
            def __init__(self, n): super().__init__(n + 1)
            def __call__(self): return self.twice(self.n)
        see(Child.make()()); see(Child(1).threads); see(Base(1).threads)""",
    "dataclasses": """
        from dataclasses import asdict, dataclass, field, replace
        from typing import NamedTuple
        @dataclass(frozen=True)
        class Tile:
            m: int
            n: int = 64
            stages: list = field(default_factory=list)
        class Pair(NamedTuple):
            a: int
            b: int = 2
        a, b = Pair(1)
        see(asdict(replace(Tile(16), n=8))); see((a, b, Pair(b=3, a=4).b))""",
    "named tuples": """
        import collections, itertools
        Tile = collections.namedtuple("Tile", "m, n")
        m, n = Tile(1, n=2)
        see((m, n, Tile(n=3, m=4).m)); see([a * b for a, b in itertools.pairwise((1, 2, 3))])""",
    "templates": """
        see("%s.weight" % "a"); see("%s.%d" % ("a", 1)); see("{}.{n}".format("a", n=2))""",
    "loops": """
        total = 0
        for i in range(10):
            if i % 2: continue
            if i > 6: break
            total += i
        else:
            total = -1
        while total < 100: total *= 2
        see(total); see([i * j for i in range(3) for j in range(i) if j])""",
    "closures and globals": """
        N = 1
        def bump():
            global N
            N += 1
        def counter():
            n = 0
            def step():
                nonlocal n
                n += 1
                return n
            return step
        bump(); step = counter(); step(); see((N, step()))""",
    "recursion": """
        def power(n): return 1 if n == 0 else 2 * power(n - 1)
        see(power(7))""",
    "generators": """
        def sizes():
            for n in (1, 2):
                yield n
            yield from [5]
        see(list(sizes()))""",
    "decorators": """
        import functools
        def logged(f):
            @functools.wraps(f)
            def wrapper(*args, **kwargs): return f(*args, **kwargs) + 1
            return wrapper
        @functools.lru_cache(maxsize=None)
        @logged
        def size(n): return n * 2
        see(functools.partial(size, n=4)())""",
    "library functions": """
        import itertools, math
        see(list(itertools.product([1, 2], "a"))); see(math.ceil(7 / 2)); see(math.prod((2, 3)))
        see(f"sm_{80:d}".split("_")); see((100 - 1).bit_length()); see(divmod(7, 2))""",
    "match and finally": """
        def pick(kind):
            try:
                match kind:
                    case "a" | "b": return 1
                    case _: return 2
            finally:
                see("done")
        see(pick("b")); see(pick("c"))""",
}


@pytest.mark.parametrize("text", AGREES_WITH_PYTHON.values(), ids=AGREES_WITH_PYTHON)
def test_agrees_with_python(text):
    expected = []
    names = {"see": lambda value: expected.append(copy.deepcopy(value)), "__name__": __name__}
    exec(textwrap.dedent(text), names)
    assert seen(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a = 1; b = 2\nif u: a = 3\nsee((a, b))", [(U, 2)]),
        ("if u: a = (1, 2)\nelse: a = (1, 3)\nsee(a)", [(1, U)]),
        ("d = {'a': 1, 'b': 2}\nif u: d['a'] = 5\nsee(d)", [{"a": U, "b": 2}]),
        ("d = {'a': 1}\nif u: d['b'] = 5\nsee((d['a'], d.get('b', 0)))", [(1, U)]),
        ("d = {'a': 1}; d[u] = 2; see(d['a'])", [U]),
        ("d = {'a': 1}; u(d); see(d['a'])", [U]),
        ("d = {'a': 1}; print(d); see(d['a'])", [1]),
        ("d = {'a': [1]}; u.method(k=(d['a'],)); see(d)", [{"a": U}]),
        ("a = [1]; b = [2]; c = a if u else b; c.append(3); see((a, b))", [(U, U)]),
        ("a = [1]\nfor x in u: a.append(2)\nsee(a)", [U]),
        ("a = b = 1\nfor x in u:\n a = b; b = 2\nsee(a)", [U]),
        ("n = 1\nwhile u: n *= 2\nsee(n)", [U]),
        ("n = 1\nfor i in (1, 2):\n if u: break\n n = 5\nsee(n)", [U]),
        ("def f(a=1): return a\nsee(f(**u)); see(f(*u))", [U, U]),
        ("def f():\n if u: return 1\n return 2\nsee(f())", [U]),
        ("def f():\n if u: raise ValueError\n return 2\nsee(f())", [2]),
        ("d = {'a': 1}\ndef f():\n if u: return\n d['a'] = 2\nf(); see(d['a'])", [U]),
        ("class A:\n n = 1\na = A()\nif u: a.n = 2\nsee(a.n)", [U]),
        ("class A: pass\na = A(); a.n = 2; u(a); see(a.n)", [U]),
        ("class A(u):\n def __init__(self): self.n = 1; self.tune()\nsee(A().n)", [U]),
        ("n = 1\ntry: n = 2; u(); n = 3\nexcept Exception: pass\nsee(n)", [U]),
        ("try: from elsewhere import n\nexcept ImportError: n = 3\nsee(n)", [U]),
        ("n = 1; exec(u); see(n)", [U]),
        ("assert 1 > 2\nsee(1)", [1]),
        ("def f():\n assert 1 > 2\n see(1)\nf()", []),
        ("n = 1\ndef set():\n global n\n n = 2\ndef use(): see(n)", [U]),
        ("def f(n): return f(n - 1) + f(n - 2) if n else 0\nsee(f(u))", [U]),
        ("n = 1\ndef f():\n global n\n n = 2\nu(f); see(n)", [U]),
        ("d = {'a': 1}\nu(lambda: d.update(a=2)); see(d['a'])", [U]),
    ],
)
def test_unknown_code_makes_unknown_only_what_it_may_change(text, expected):
    assert seen(text) == expected


@pytest.mark.parametrize(
    ("expression", "shape"),
    [
        ("torch.randn(4, 8, device='cuda').half()", (4, 8)),
        ("torch.zeros((4, 8)).view(-1, 2).t()", (2, 16)),
        ("torch.empty(2, 3, 4)[0, ..., None].permute(2, 0, 1)", (1, 3, 4)),
        ("torch.ones(4, 1) * torch.ones(u, 1, 5)", (U, 4, 5)),
        ("torch.ones(9, 3)[1:5].unsqueeze(-1)", (4, 3, 1)),
        ("torch.ones(9, 3)[u]", U),
    ],
)
def test_torch_shapes(expression, shape):
    assert seen(f"import torch\nsee(({expression}).shape)") == [shape]
