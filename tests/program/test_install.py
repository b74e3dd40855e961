"""The installed tree, moved elsewhere."""

import re
import subprocess

import pytest
from harness import BUILD


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True, capture_output=True
    )
    return (folder / "first").rename(folder / "moved here")


def output_of(*words, **options):
    return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout


def test_it_runs_the_quickstart_sweep_on_its_own_data(tree, tmp_path):
    sweep = tree / "share/ufmsweep/sweeps/quickstart.yaml"
    assert "3 of 3" in output_of(
        tree / "bin/ufmsweep", "run", sweep, "--set", "epochs=1", "--device", "cpu", cwd=tmp_path
    )
    assert (tmp_path / "results/quickstart/results.h5").exists()


def test_the_manual_page_has_every_command_and_shared_option(tree):
    page = (tree / "share/man/man1/ufmsweep.1").read_text().replace("\\-", "-")
    for command in re.findall(r"^  (\w+) ", output_of(tree / "bin/ufmsweep", "--help"), re.MULTILINE):
        assert re.search(rf"^\.BI? {command}\b", page, re.MULTILINE)
    for option in re.findall(r"--[a-z-]+", output_of(tree / "bin/ufmsweep", "run", "--help")):
        assert option in page


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["st"], ["status"]),
        (["--v"], ["--version"]),
        (["run", "--re"], ["--retry-failed", "--rerun", "--reuse"]),
        (["run", "--device", "c"], ["cpu", "cuda"]),
        (["run", "swe"], []),
    ],
)
def test_completion(tree, typed, expected):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _ufmsweep "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = tree / "share/bash-completion/completions/ufmsweep"
    assert (
        output_of("bash", "-c", script, "bash", completion, tree / "bin/ufmsweep", *typed).split() == expected
    )


def headings_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_every_link_of_the_installed_manual_leads_somewhere(tree):
    links = [
        (page, *link.partition("#")[::2])
        for page in (tree / "share/doc/ufmsweep").rglob("*.md")
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())
    ]
    assert links
    for page, path, heading in links:
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        assert not heading or heading in headings_of(target), f"{page.name} links to {path}#{heading}"
