import pytest

from backend.transcripts.shell import touches
from backend.transcripts.shell_syntax import unwrapped

PATCH = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\n*** End Patch"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a 'b c' 2>/dev/null", "read a, read b c"),
        ("sed -n '10,14p;20p' a", "read a 10 14, read a 20 20"),
        ("nl -ba a | sed -n '3,+2p'", "read a 3 5"),
        (
            "head -n 5 a; head b; tail -n +7 c; tail -3 d",
            "read a 1 5, read b 1 10, read c 7, read d",
        ),
        ("cd web && cat a; (cd x; cat b); cat ../c", "read web/a, read web/x/b, read c"),
        ("sed -i '' -e 's/a/b/' a && sed -i.bak s/a/b/ b", "edit a, edit b"),
        ("make 2>&1 | tee -a log | tail -5", "edit log"),
        ("git diff > p.patch; echo x >> a", "create p.patch, edit a"),
        ("cat > a <<'EOF'\nrm b > c\nEOF\ncat d", "create a, read d"),
        (f"apply_patch <<'EOF'\n{PATCH}\nEOF", "delete a, edit b"),
        ("git mv a b; cp c d/; rm -rf e", "delete a, create b, create d/c, delete e"),
        ("echo 'cat a > b' # cat c", ""),
        ('cat "$FILE" *.py $(ls a); cd $X; cat b', ""),
        ("python -c 'print(1 > 0)' >&2; git rm --cached a; cat 'open", ""),
    ],
)
def test_files_of_a_command(command, expected):
    found = [
        (touch.how, touch.path.removeprefix("/src/"), touch.start_line, touch.end_line)
        for touch in touches(command, "/src")
    ]
    assert ", ".join(" ".join(str(part) for part in touch if part) for touch in found) == expected


@pytest.mark.parametrize("start", ["cat > a <<EOF", "tee a <<EOF", "cat <<EOF | tee a"])
def test_a_here_document_is_the_diff(start):
    (touch,) = touches(f"{start}\none\ntwo\nEOF", "/src")
    assert touch.diff == "@@ -0,0 +1,2 @@\n+one\n+two\n"


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("CI=1 sudo env A=b timeout 1.5m pytest -x", "pytest -x"),
        ("do time nice make 5", "make 5"),
        ("command -v make", "command -v make"),
        ("env", ""),
        ("", ""),
    ],
)
def test_wrappers_are_not_the_program(command, program):
    assert unwrapped(command.split()) == program.split()
