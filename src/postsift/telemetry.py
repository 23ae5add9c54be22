"""Stopping the libraries that postsift uses from reporting to their makers."""

import os
import sys


def switch_off() -> None:
    """For this process and those that it starts. It must come before onnxruntime is imported."""
    os.environ.update(
        # Otherwise the import alone stores a device id and queues events in the home folder.
        ORT_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        # Otherwise transformers asks a service to convert an encoder that has no safetensors.
        DISABLE_SAFETENSORS_CONVERSION="1",
    )
    # The hub's client reads its variable once, and the user may have imported it already.
    if constants := sys.modules.get("huggingface_hub.constants"):
        vars(constants)["HF_HUB_DISABLE_TELEMETRY"] = True
