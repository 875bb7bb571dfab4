"""The embedding example, with a real model from Hugging Face, agrees with onnxruntime."""

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from onnx_models import run_in_onnxruntime
from rust_examples import EXAMPLES, run

pytestmark = pytest.mark.above_kernels


@pytest.fixture(scope="module")
def model():
    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def embedded_alone(model, line):
    ids = np.array([line.split("#")[0].split()], np.int64)
    feeds = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    mean = run_in_onnxruntime(model, feeds)["last_hidden_state"][0].mean(0)
    return mean / np.linalg.norm(mean)


def test_sentences_of_different_lengths(model, tmp_path):
    result = run("embed", model, "-o", tmp_path / "embeddings.npy")
    assert result.returncode == 0, result.stderr
    lines, got = (
        (EXAMPLES / "embed/sentences.txt").read_text(),
        np.load(tmp_path / "embeddings.npy"),
    )
    want = [embedded_alone(model, line) for line in lines.splitlines()]
    np.testing.assert_allclose(got, want, atol=1e-5)
    assert np.argsort(got @ got.T)[:, -2].tolist() == [1, 0, 3, 2]


def test_an_id_past_the_vocabulary_is_refused(model, tmp_path):
    (tmp_path / "ids.txt").write_text("101 99999 102\n")
    result = run("embed", model, tmp_path / "ids.txt")
    assert result.returncode == 1 and "99999" in result.stderr
