import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hooks_installer.compression import MECHANISMS, Result, Window, compress, find_marker
from hooks_installer.compression.commands import intent_of
from tests.support.outputs import numbered, passing_tests, source

FILE = source()
LONG_LOG = "".join(f"step {number} of the nightly import has finished\n" for number in range(900))


class Agent:
    def __init__(self, mechanisms=MECHANISMS):
        self.saved, self.mechanisms, self.credited = b"", mechanisms, []

    def sees(self, kind, target, text, **options):
        window = Window(self.saved)
        shortened = compress(Result(kind, target, text, **options), window, self.mechanisms)
        self.saved, self.credited = window.saved(), sorted(shortened.removed) if shortened else []
        if shortened is None:
            return text
        assert len(shortened.text) < len(text) and find_marker(shortened.text) == shortened.marker
        return shortened.text

    def runs(self, command, output, **options):
        return self.sees("shell", command, output, **options)

    def reads(self, text, path="/src/cart.py", first=1, **options):
        return self.sees("read", path, numbered(text, first), **options)


@pytest.fixture
def agent():
    return Agent()


def test_a_second_read_is_a_notice_and_asking_again_gives_the_text(agent):
    assert agent.reads(FILE) == numbered(FILE)
    assert agent.reads(FILE).startswith("[lines 1-60 unchanged, shown earlier]\n")
    assert agent.credited == ["range_cache"]
    assert agent.reads(FILE) == numbered(FILE)


@pytest.mark.parametrize(
    ("command", "first", "last", "notice"),
    [
        ("cat cart.py", 1, 60, "lines 1-60"),
        ("cd /src && sed -n '11,40p' ./cart.py", 11, 40, "lines 12-39"),
        ("head -n 20 cart.py", 1, 20, "lines 1-19"),
        ("tail -n +31 cart.py", 31, 60, "lines 32-60"),
        ("tail -20 cart.py", 41, 60, "19 lines"),
        ("bash -lc \"nl -ba cart.py | sed -n '5,25p'\"", 5, 25, "lines 5-25"),
        ("nl -ba cart.py | sed -n '5,25p'", 5, 25, "lines 5-25"),
    ],
)
def test_shell_reads_share_the_cache_with_true_numbers(command, first, last, notice):
    agent = Agent(("range_cache",))
    agent.reads(FILE)
    part = "".join(FILE.splitlines(keepends=True)[first - 1 : last])
    shown = agent.runs(command, numbered(part, first) if "nl -ba" in command else part)
    assert f"[{notice} unchanged, shown earlier" in shown


@pytest.mark.parametrize("renumbered", [False, True])
def test_changed_lines_are_shown_under_their_own_numbers(agent, renumbered):
    agent.reads(FILE)
    lines = FILE.splitlines()
    lines[40] = "discount = 0"
    lines.insert(20, "import taxes")
    shown = agent.reads("\n".join(lines), renumbered=renumbered).split("\n")
    assert {"21\timport taxes", "42\tdiscount = 0"} <= set(shown)
    assert any("[lines 22-41 unchanged, shown earlier as lines 21-40]" in line for line in shown)
    assert "compute_total" not in "".join(shown)
    if renumbered:
        assert [int(line.split("\t")[0]) for line in shown] == list(range(20, 44))


def test_another_file_with_the_same_lines_is_only_for_hash_dedupe(agent):
    cache_only = Agent(("range_cache",))
    for each in (agent, cache_only):
        each.reads(FILE)
    assert cache_only.reads(FILE, "/src/copy.py") == numbered(FILE)
    assert "same as lines 1-60 of src/cart.py above" in agent.reads(FILE, "/src/copy.py")
    assert agent.credited == ["hash_dedupe"]


def test_text_that_the_agent_wrote_or_saw_in_a_diff_is_known(agent):
    agent.sees("edit", "/src/cart.py", "Done", written=FILE)
    assert "your edit of src/cart.py" in agent.reads(FILE)
    added = "".join(f"+{line}\n" for line in source("tax").splitlines())
    agent.runs("git diff", f"--- /dev/null\n+++ b/tax.py\n@@ -0,0 +1,60 @@\n{added}")
    assert "the new side of `git diff`" in agent.reads(source("tax"), "/src/tax.py")


@pytest.mark.parametrize(
    ("command", "noise"),
    [
        ("pytest -v", "tests/test_cart.py::test_error_{0} PASSED     [ 50%]"),
        ("pytest", "tests/test_module_{0}.py ..........     [ 50%]"),
        ("npx jest", "  \x1b[32m✓\x1b[0m adds item number {0} (3 ms)"),
        ("npx vitest run", " ✓ src/cart{0}.test.ts (4 tests) 3ms"),
        ("go test -v ./...", "=== RUN   TestCart{0}\n--- PASS: TestCart{0} (0.00s)"),
        ("cargo test", "test cart::adds_{0} ... ok"),
        ("cargo build", "   Compiling crate-{0} v1.0.0"),
        ("pip install shop", "Collecting package-{0}\n  Downloading package-{0}.whl (9 kB)"),
        ("make", "[ 10%] Building C object src/part{0}.o"),
        ("./wait", "still waiting for the database"),
    ],
)
def test_noise_goes_and_failures_stay(agent, command, noise):
    ending = "FAILED test_total - AssertionError: 3 != 4\n5 passed, 3 errors in 1s\nExit code 2"
    output = "".join(noise.format(number) + "\n" for number in range(40)) + ending
    shown = agent.runs(command, output, failed=True)
    assert re.sub(r"\A(.*\n)?\[\d+ passing, .* omitted\]\n|\n\[Short.*", "", shown) == ending


def test_a_long_result_keeps_its_head_errors_and_tail_each_time(agent):
    middle = "sh: 1: tsc: not found\nsrc/a.ts(3,1): error TS2304: Cannot find name\n"
    output = LONG_LOG + middle + LONG_LOG + "exit status 127"
    for command in ("./import", "./import --again"):
        shown = agent.runs(command, output)
        assert middle in shown and "exit status 127" in shown and len(shown) < 5000
    assert "same as in `./import` above" in shown


def test_lines_that_were_cut_do_not_count_as_shown(agent):
    assert "step 400 " not in agent.runs("./import", LONG_LOG)
    assert "step 400 " in agent.runs("cat import.txt", LONG_LOG)


@pytest.mark.parametrize(
    "command",
    [
        "cat notes.txt",
        "git diff",
        "git -C shop show HEAD:notes.txt",
        "git log -p",
        "pytest -q && sed -n 1,900p notes.txt",
        'for name in *.txt; do cat "$name"; done',
        "find . -name '*.txt' | xargs cat",
        "docker exec shop cat notes.txt",
        "python3 -c \"print(open('notes.txt').read())\"",
        "echo $(cat notes.txt)",
        "backscroll recall expand cut_123456789012345",
    ],
)
def test_requested_text_is_never_cut(agent, command):
    output = passing_tests() + "\x1b[31mred\x1b[0m\n" + LONG_LOG
    assert agent.runs(command, output) == output


def test_a_diff_is_never_cut_whatever_printed_it(agent):
    output = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n" + LONG_LOG
    assert agent.runs("./format --check", output) == output


def test_a_repeated_path_is_said_once(agent):
    path = "packages/storefront/src/shopping-cart.ts"
    hits = "".join(
        f"{path}:{number}:total\n{path}-{number + 1}-next\n--\n" for number in (3, 9, 20, 40, 50)
    )
    shown = agent.runs("rg -n -A1 total", hits + "src/other.ts:1:total")
    assert shown.startswith(f"{path}:\n3:total\n4-next\n--\n9:total\n")
    assert "\nsrc/other.ts:1:total\n" in shown
    listing = "".join(f"packages/storefront/src/{name}.ts\n" for name in "abcdefghijklmn")
    assert agent.runs("find packages", listing).startswith(
        "packages/storefront/src/\n  a.ts\n  b.ts"
    )


LINES = st.sampled_from(
    [*source(lines=6).splitlines(), "", "}", "\udcb2\x00\r", "7\tx", "\x1b[", "%]"]
)
TEXTS = st.lists(st.lists(LINES, max_size=4) | st.just(FILE.splitlines()[:9]), max_size=6).map(
    lambda blocks: "\n".join(line for block in blocks for line in block)
)


@settings(deadline=None, derandomize=True, max_examples=100)
@given(st.lists(TEXTS, min_size=2, max_size=4), st.booleans())
def test_every_line_of_a_read_is_shown_or_rebuilt_from_its_notice(texts, renumbered):
    agent, earlier = Agent(), {}
    for index, text in enumerate(texts):
        lines = text.split("\n")
        read = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
        shown = agent.sees("read", f"f{index}", read, renumbered=renumbered)
        rebuilt = dict(re.findall(r"(?m)^(\d+)\t(.*)", shown))
        for first, last, at, name in re.findall(
            r"s (\d+)-(\d+) same as lines (\d+)-\d+ of (f\d)", shown
        ):
            for offset in range(int(last) - int(first) + 1):
                rebuilt[str(int(first) + offset)] = earlier[name][int(at) + offset - 1]
        assert rebuilt == {str(number): line for number, line in enumerate(lines, 1)}
        earlier[f"f{index}"] = lines


@settings(deadline=None, derandomize=True, max_examples=100)
@given(
    st.lists(st.sampled_from([*"'\"\\|;&()> \n", "sed", "-n", "cat", "tail", "+", "sh -c", "²"])),
    TEXTS,
)
def test_no_command_or_output_raises_or_hides_an_error(words, text):
    agent, command = Agent(), " ".join(words)
    assert intent_of(command).first_line >= 0
    for target in (command, "make", command):
        output = f"{text}\nfatal: no such branch\n{text}"
        assert "fatal: no such branch" in agent.runs(target, output, failed=True)
