from support import tools


def test_programs_for_users_interpreters_parse_as_python_3_6(here):
    programs = [*tools.TARGETS.rglob("*.py"), *(tools.CHECKOUT / "src").rglob("*.py")]
    script = (
        "import sys\nfor name in sys.argv[1:]: compile(open(name, 'rb').read(), name, 'exec'); print(name)"
    )
    assert here.output(tools.python("3.6"), "-c", script, *programs).splitlines() == list(map(str, programs))
