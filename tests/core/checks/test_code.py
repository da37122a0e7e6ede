import pytest

from core.checks import code
from core.checks.code import CodeCheck, program, run_tests
from core.tools import sandbox

ASK = "Write double in Python. double(2) == 4"
RIGHT = "def double(n):\n    return n * 2"
WRONG = "def double(n):\n    return n * 3"
STUB = '''import math

def twice(n):
    return n * 2

def double(n: int) -> int:
    """Twice n.
    >>> double(2)
    4"""
'''


@pytest.fixture(autouse=True)
def short_limit(monkeypatch):
    monkeypatch.setattr(code, "SECONDS", 0.2)


def fenced(source):
    return f"Here it is:\n\n```python\n{source}\n```\nThat's all."


def body(*lines):
    return fenced("def double(n):\n    " + "\n    ".join(lines))


@pytest.mark.parametrize(
    "example",
    [
        ">>> double(2)\n4",
        ">>> x = 2\n>>> double(x)\n4\nThank you!",
        ">>> double(2) == 4",
        "Tests:\nassert double(2) == 4",
        "```python\nx = 2\nassert 4 == double(x)\n```",
        "so that `double(2)` returns `4`.",
        "- double(2) ➞ 4",
        "double(2) => 4",
        "double(2) ==> 4  # easy",
        "double(n=2) -> 4",
        "double(2) should return 4.",
        "例如double(2) 返回 4。",
    ],
)
async def test_examples_in_the_request_are_tests(example):
    request = f"Write a function.\n{example}"
    assert await run_tests(request, fenced(RIGHT)) == CodeCheck("passed", 1)
    wrong = await run_tests(request, fenced(WRONG))
    assert wrong.outcome == "failed" and wrong.detail.endswith("): expected 4, got 6")


@pytest.mark.parametrize(
    "tests",
    [
        "assert double(2) == 4",
        "assert double(2) < 5",
        "for n in (1, 2):\n    assert double(n) == n + n",
        "import pytest\ndef test_double():\n    assert double(2) == 4\ntest_double()",
        "if __name__ == '__main__':\n    assert double(2) == 4\n    print('fine')",
        'def other():\n    """\n    >>> print(double(2))\n    4\n    """',
    ],
)
async def test_the_answer_s_own_tests_count(tests):
    assert await run_tests("Double it", fenced(f"{RIGHT}\n{tests}")) == CodeCheck("passed", 1)
    assert (await run_tests("Double it", fenced(f"{WRONG}\n{tests}"))).outcome == "failed"


@pytest.mark.parametrize(
    "answer",
    [
        RIGHT,
        f"Here's one way:\n\n{RIGHT}\n\nIt's simple.\nOutput: 4",
        "1. Define it:\n   ```py\n   def double(n):\n       return twice(n)\n   ```\n```\n>>> double(1)\n2\n```",
        f"```python\n{RIGHT}",
        "    m = math.floor(n)\n    return twice(m)\n",
        "m = n\n    return twice(m)\n\nThat does it.",
        fenced("if not n: return 0\nreturn n * 2"),
        fenced("if n:\n    return n * 2\nreturn 0"),
        fenced(f"{RIGHT}\nn = int(input())\nprint(double(n))"),
    ],
)
async def test_code_is_found_and_joined_to_what_the_request_gives(answer):
    assert await run_tests(STUB, answer) == CodeCheck("passed", 1)
    assert program(STUB, answer).startswith("import math\ndef twice(n):\n    return n * 2\ndef double(n")


async def test_values_are_compared_and_not_their_spelling():
    request = """>>> f(1)\n{"b": 0.3, "a": [2,]}\n>>> f(0)\nTraceback (most recent call last):\nZeroDivisionError: no"""
    assert await run_tests(request, "def f(n):\n    return {'a': [2 / n], 'b': 0.1 + 0.2}") == CodeCheck("passed", 2)


@pytest.mark.parametrize(
    ("answer", "detail"),
    [
        (fenced("def double(n)\n    return n * 2"), "SyntaxError in line 1, `def double(n)`: expected ':'"),
        ("def double(n):\n    return (n * 2\n\nDone.", "SyntaxError in line 2"),
        (body("while n:", "    n += 1"), "double(2) did not finish"),
        (body("while n:", "    n += 1") + fenced("shown = double(1)"), "double(2) did not finish"),
        (body("return [][n]"), "double(2): expected 4, but it raised IndexError"),
        (body("return math.floor(n * 2)"), "name 'math' is not defined"),
        (body("return [n].length()"), "no attribute 'length'"),
        (body("return n + '2'"), "TypeError"),
        (body("return double(n)"), "RecursionError"),
        (body("raise ValueError('no')"), "ValueError: no (at `raise ValueError('no')`)"),
        (body("pass"), "expected 4, got None"),
    ],
)
async def test_real_faults_fail(answer, detail):
    check = await run_tests(ASK, answer)
    assert check.outcome == "failed" and detail in check.detail


async def test_only_the_first_failures_are_named():
    check = await run_tests(", ".join(f"double({n}) -> {n * 2}" for n in range(6)), WRONG)
    assert check.tests == 6 and check.detail.splitlines()[2:] == ["double(3): expected 6, got 9", "And 2 more."]


@pytest.mark.parametrize(
    "answer",
    [
        body("def each():", "    yield n * 2", "return next(each())"),
        body("import heapq", "return heapq.nlargest(1, [n * 2])[0]"),
        body("return int('4'.translate({}))"),
        body("return 4 if callable(double) else 0"),
        body("return max({4: 1}, key={4: 1}.get)"),
        body("import re", "return int(re.sub('2', lambda m: '4', str(n)))"),
        body("try:", "    return len(bytearray(4))", "except Exception:", "    return 0"),
        body("return 4 if any(1 / x for x in [1, 0]) else 0"),
        body("import itertools", "return next(x for x in itertools.count() if x > 3)"),
        body("seen = []", "any(seen.append(x) or x for x in (4, 5))", "return seen[-1]"),
        body("a = [2, 1, 1]", "for i, x in enumerate(a):", "    if i < 2: a[i + 1] += x", "return a[2]"),
        body("for _ in range(10**9):", "    pass", "return 4"),
        body("return int(f'{'4'}')"),
        fenced("class Empty:\n    def __len__(self):\n        return 0\ndouble = lambda n: 0 if Empty() else 4"),
        fenced("T = {2: 4, 3: 0}\ndel T[3]\ndef double(n):\n    return min(T.values())"),
        fenced(RIGHT) + "\nA common mistake:\n" + fenced(WRONG),
        fenced(f"{RIGHT}\nassert double(from_earlier()) == 4"),
    ],
)
async def test_right_code_never_fails_for_what_the_sandbox_lacks(answer):
    assert (await run_tests(ASK, answer)).outcome in ("passed", "not_checked")


@pytest.mark.parametrize(
    "request_",
    [
        "Write double.",
        "double(2) returns 6, but I want twice the number",
        f"Fix this:\n```python\n{WRONG}\n```\n>>> double(2)\n6\n\ndouble(1) returns 3",
        "double(n) = 2, double(1) + double(1) == 4, double(500) -> 1,000, double(2) == 2 + 2",
        "other(2) == 5",
    ],
)
async def test_what_is_no_example_tests_nothing(request_):
    assert await run_tests(request_, fenced(RIGHT)) == CodeCheck("not_checked", 0, "There are no tests for this code.")


async def test_the_order_of_a_set_and_a_rounded_example_prove_nothing():
    assert (await run_tests("f([3, 1]) -> [1, 3]", "def f(xs):\n    return list(set(xs))")).outcome != "failed"
    assert (await run_tests("f(3) -> 0.33", "def f(n):\n    return 1 / n")).outcome == "not_checked"


@pytest.mark.parametrize(
    "answer",
    [
        "Multiply by two and return the result.",
        "```js\nfunction double(n) { return n * 3 }\n```",
        "```\ndef double(n)\n  n * 2\nend\n```",
        "```\nclass Doubler {\n  int twice(int n) { return n * 2; }\n}\n```",
        fenced("return n * 2"),
        fenced("else:\n    return 0"),
        fenced(">>> def double(n):\n...     return n * 3\n>>> double(2)\n6"),
    ],
)
async def test_without_python_the_sandbox_is_not_started(answer, monkeypatch):
    monkeypatch.delattr(sandbox, "execute")
    assert await run_tests("Write it: double(2) == 4", answer) == CodeCheck("no_code")


async def test_an_ellipsis_left_in_a_formula_fails():
    checked = await run_tests("Write f, with f(3) == 6", "```python\ndef f(n):\n    return n * ... * 1\n```")
    assert checked.outcome == "failed" and "ellipsis" in checked.detail
