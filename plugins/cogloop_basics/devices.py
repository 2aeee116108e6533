"""Starting TensorFlow or Keras, with the same settings for every model that uses them.

The settings hold for the whole process:

- Each operation has one thread, since a sum rounds differently with each number of threads.
  Operations that do not depend on each other run side by side, on the threads that are allowed.
- A GPU's memory is taken as it is needed, since several workers may share it.
- Products keep full single precision, where recent GPUs would use 10 of its 23 bits.
"""

import logging
import os
import shutil
from functools import cache
from importlib.util import find_spec
from typing import Any

from cogloop import InputError, thread_count

log = logging.getLogger("cogloop")


def require_tensorflow(user: str, package: str = "tensorflow") -> None:
    if find_spec(package) is None:
        raise InputError(
            f'{user} needs TensorFlow; in the cogloop folder, run pip install ".[tensorflow]", '
            'or pip install ".[cuda]" for an NVIDIA GPU'
        )


@cache
def load_tensorflow() -> Any:
    _set_environment()
    import tensorflow as tf

    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(thread_count())
    except RuntimeError:
        log.warning(
            "TensorFlow was already running, so cogloop cannot set its threads, and weights may "
            "depend on the number of cores. Train with cogloop before any other use of TensorFlow."
        )
    gpus = tf.config.get_visible_devices("GPU")
    details = tf.config.experimental.get_device_details(gpus[0]) if gpus else {}
    _announce("TensorFlow", details.get("device_name", gpus[0].name) if gpus else None)
    return tf


@cache
def load_keras() -> Any:
    _set_environment()
    import keras

    if keras.backend.backend() == "tensorflow":
        load_tensorflow()
    elif keras.backend.backend() == "jax":
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")
        device = jax.devices()[0]
        _announce("JAX", None if device.platform == "cpu" else device.device_kind)
    return keras


def _set_environment() -> None:
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # `_announce` replaces its many notices.


def _announce(library: str, gpu: str | None) -> None:
    """As a warning, the lowest level that Python shows by default."""
    if gpu:
        log.warning("%s runs on the GPU (%s).", library, gpu)
    elif library == "TensorFlow" and shutil.which("nvidia-smi"):
        log.warning(
            "TensorFlow runs on the CPU, although this machine has NVIDIA's driver. To use a GPU, "
            'run pip install ".[cuda]" in the cogloop folder, and check CUDA_VISIBLE_DEVICES.'
        )
    else:
        log.warning("%s runs on the CPU.", library)
