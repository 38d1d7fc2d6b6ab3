import pytest

import layers


@pytest.fixture
def violations(tmp_path):
    def check(files):
        for name, text in files.items():
            path = tmp_path / "src" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return list(layers.violations(tmp_path / "src", layers.TABLE))

    return check


def test_a_layer_may_include_all_that_lies_below_it(violations):
    includes = '#include "base/fd.hpp"\n#include "view/tui/keys.hpp"\n#include <sys/stat.h>\n'
    assert violations({"base/fd.hpp": "", "view/tui/keys.hpp": "", "view/text/rows.cpp": includes}) == []


@pytest.mark.parametrize(
    "line", ['#include "node/agent.hpp"', "  #  include<node/agent.hpp>", '#include "../node/agent.hpp"']
)
def test_a_forbidden_include_is_named_however_it_is_spelt(violations, line):
    found = violations({"node/agent.hpp": "", "view/rows.hpp": f"#pragma once\n{line}\n"})
    assert found == ["src/view/rows.hpp:2: view may not include node"]


def test_a_folder_must_be_in_the_table(violations):
    assert violations({"extras/thing.cpp": ""}) == ["src/extras/thing.cpp: extras is not in layers.toml"]


def test_the_command_line_may_include_any_layer():
    assert layers.reachable("cli", layers.TABLE) == set(layers.TABLE)
