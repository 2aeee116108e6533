"""TensorFlow's settings. The GPU is a mock."""

import os
import subprocess
import sys
from importlib.util import find_spec
from unittest.mock import MagicMock

import pytest

from cogloop_basics.devices import load_tensorflow

CONVNET = """
import hashlib, os, sys
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
import numpy as np, cogloop
from cogloop_backprop import ConvNet
images = np.random.default_rng(0).random((128, 28, 28))
model = cogloop.train(ConvNet(hidden=64), images, targets=np.arange(128) % 10, epochs=1)
print(hashlib.sha256(model.arrays["mean_gradient"]).hexdigest())
"""


@pytest.mark.skipif(not find_spec("tensorflow"), reason="needs its extra")
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_a_convnet_learns_the_same_on_one_core_as_on_two(monkeypatch):
    for name in ("COGLOOP_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    runs = [
        subprocess.Popen([sys.executable, "-c", CONVNET, cores], stdout=subprocess.PIPE)
        for cores in "12"
    ]
    one, two = (run.communicate()[0].strip() for run in runs)
    assert len(one) == 64
    assert one == two


@pytest.fixture
def tf(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", mock := MagicMock())
    monkeypatch.setattr(os, "environ", {"COGLOOP_THREADS": "3"})
    return mock


def test_a_gpu_is_named_shared_and_kept_to_full_precision(tf, caplog):
    tf.config.experimental.get_device_details.return_value = {"device_name": "A100"}
    load_tensorflow.__wrapped__()
    assert caplog.messages == ["TensorFlow runs on the GPU (A100)."]
    assert os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] == "true"
    tf.config.experimental.enable_tensor_float_32_execution.assert_called_once_with(False)
    tf.config.threading.set_inter_op_parallelism_threads.assert_called_once_with(3)


@pytest.mark.parametrize("driver", [None, "/usr/bin/nvidia-smi"])
def test_the_extra_is_advised_only_where_a_gpu_goes_unused(tf, caplog, monkeypatch, driver):
    tf.config.get_visible_devices.return_value = []
    monkeypatch.setattr("shutil.which", lambda name: driver)
    load_tensorflow.__wrapped__()
    assert "runs on the CPU" in caplog.text
    assert (".[cuda]" in caplog.text) == bool(driver)


def test_a_tensorflow_that_is_already_running_is_used_with_a_warning(tf, caplog):
    tf.config.threading.set_intra_op_parallelism_threads.side_effect = RuntimeError
    assert load_tensorflow.__wrapped__() is tf
    assert "already running" in caplog.text
