"""A real server and a tiny model, which prove the protocol and say nothing of quality."""

import shutil

import pytest

from support.corpus import TRANSLATIONS
from support.runs import biography, run_command, write


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama.cpp's server on PATH")
def test_llama_cpp(tmp_path, capsys, monkeypatch):
    from support.llama import llama_server

    path = write(tmp_path / "in.parquet", biography())
    with llama_server(tmp_path, "right-key") as url:

        def run(key, *options):
            monkeypatch.setenv("OPENAI_API_KEY", key)
            flags = ["--judge", "smol", "--judge-url", url, "--judge-retries", "0"]
            flags += [f"--judge-option={option}" for option in ("temperature=0", *options)]
            return run_command(capsys, tmp_path / "out", path, *flags)

        assert "401" in run("wrong-key").err
        cut = run("right-key", "max_tokens=3")
        assert cut.status and "cut off" in cut.err
        # So small a model lists slots without end. Urged to close its lists, it still needs the
        # server to hold it to our schema: without that, it would write nothing but brackets.
        result = run(
            "right-key",
            'logit_bias=[["]", 100],["[]", 100],["],", 100],[" [],", 100]]',
            "max_tokens=60",
        )
    assert result.succeeded and result.column("repaired") == TRANSLATIONS
    assert result.stats["judge"]["requests"] == 1
    assert 400 < result.stats["judge"]["prompt_tokens"] < 700
