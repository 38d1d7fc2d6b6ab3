"""What the manual and the help say, against the checkout and the program's real options."""

import re
import shlex
import subprocess

import pytest

from support import manual, tools

# Options of other programs that the manual names by themselves.
FOREIGN_OPTIONS = {"--nonblocking", "--strict", "--arch", "--seconds"}


@pytest.fixture
def helps(here):
    """Each command's help, by its name. The program's own is under ''."""
    top = here.ranktop("--help").checked().stdout
    names = re.findall(r"(?m)^  ([a-z]+)  ", top.partition("Examples:")[0])
    assert {"once", "why", "demo"} <= set(names)
    return {"": top} | {name: here.ranktop(name, "--help").checked().stdout for name in names}


def options_in(help_text):
    return set(re.findall(r"(?m)^ +(?:-\w, ?)?(--[a-z-]+)", help_text))


def refused(host, calls):
    """The calls that the real parser refuses. Each ends in a bad --timeout, so that none runs."""
    faults = []
    for words in calls:
        end = words.index("--") if "--" in words else len(words)
        outcome = host.ranktop(*words[:end], "--timeout", "never", *words[end:])
        if outcome.status != 0 and "--timeout: 'never'" not in outcome.stderr:
            faults.append(f"{shlex.join(words)}: {outcome.stderr}")
    return faults


def test_links_and_anchors_resolve():
    broken = [
        f"{page.name}: {target}#{anchor}"
        for page in manual.PAGES
        for target, anchor in manual.links(page)
        if not target.exists() or (anchor and anchor not in manual.anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    readme, *pages = manual.PAGES
    assert set(pages) - {target for target, _ in manual.links(readme)} == set()


def test_paths_that_the_manual_and_the_source_name_exist():
    spans = {span.split()[0] for page in manual.PAGES for span in manual.code_spans(manual.prose(page))}
    paths = {span for span in spans if re.fullmatch(r"(src|tests|scripts|bench|cmake)/[a-z_./-]+", span)}
    search = ["grep", "-rhoIE", r"\bdocs/[a-z/-]+\.md", "src", "python", "scripts", "tests", "bench", "dev"]
    paths |= set(subprocess.check_output(search, cwd=tools.CHECKOUT, text=True).split())
    assert [path for path in paths if not (tools.CHECKOUT / path).exists()] == []


def test_the_manual_names_every_command_and_option_and_no_others(helps):
    spans = [span for page in manual.PAGES for span in manual.code_spans(manual.prose(page))]
    named = {span.split()[0].partition("=")[0] for span in spans if re.match("--[a-z]", span)}
    real = set().union(*map(options_in, helps.values()))
    synonyms = set(
        re.findall(r"--[a-z-]+", " ".join(text.partition("Examples:")[0] for text in helps.values()))
    )
    assert named - real - synonyms - FOREIGN_OPTIONS == set()
    assert real - set(re.findall(r"--[a-z-]+", " ".join(spans))) == set()
    table = manual.code_spans(manual.prose(tools.CHECKOUT / "docs/reference/commands.md"))
    assert set(helps) - {"", *table} == set()


def test_examples_that_are_not_run_parse(lab):
    blocks = [block for block in manual.blocks() if not block.scene and block.language in ("sh", "console")]
    lines = [line for block in blocks for command in block.commands() for line in command.text.splitlines()]
    lines += [
        span
        for page in manual.PAGES
        for span in manual.code_spans(manual.prose(page))
        if re.search("ranktop (?!import)", span)
    ]
    calls = {tuple(call) for line in lines for call in manual.ranktop_calls(line)}
    # Prose names commands and options without what they take.
    whole = [list(call) for call in calls if len(call) > 1 and "COMMAND" not in call]
    assert len(whole) > 10
    assert refused(lab.on("login"), whole) == []


def test_the_examples_in_each_help_parse(lab, helps):
    login = lab.on("login")
    assert refused(login, [["once", "--no-such-option"]])
    for name, text in helps.items():
        examples = re.search(r"Examples:\n((?:  .*\n?)+)", text)
        assert examples, f"'ranktop {name} --help' has no examples"
        lines = [re.split(r"\s{2,}", line.strip())[0] for line in examples[1].splitlines()]
        calls = [call for line in lines for call in manual.ranktop_calls(line)]
        assert calls
        assert refused(login, calls) == []
