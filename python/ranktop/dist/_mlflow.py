"""Starting an MLflow run on rank 0."""

from __future__ import annotations

import codecs
import io
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ranktop import _core
from ranktop.dist import _devices, _hosts, _log, _ranks
from ranktop.dist._optional import installed

# A .env file often holds other programs' secrets too, and those stay in it.
_SETTINGS = (
    "MLFLOW_",
    "DATABRICKS_",
    "AWS_",
    "AZURE_STORAGE_",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "WANDB_PROJECT",
)


def setup_mlflow(
    project_name: str | None = None,
    config: Mapping[str, Any] | None = None,
    outdir: str | os.PathLike[str] | None = None,
    **kwargs: Any,
) -> Any:
    """On rank 0, starts a run and logs `config` and the job's facts as its parameters. Gives the run.

    Gives None on other ranks, and with a warning if MLflow is missing or fails. `outdir` holds the store if
    no tracking URI is set. Other keywords go to `mlflow.start_run`.
    """
    if _ranks.get_rank() != 0:
        return None
    try:
        mlflow = installed("mlflow")
        if mlflow is None:
            _log.warn("MLflow is not installed, so nothing is logged to it")
            return None
        _load_settings()
        return _start_run(mlflow, project_name, config or {}, outdir, kwargs)
    except Exception as error:  # A tracker that fails must not end the training.
        _log.warn(f"Going on without MLflow: {error}")
        return None


def _start_run(
    mlflow: Any, name: str | None, config: Mapping[str, Any], outdir: Any, options: Mapping[str, Any]
) -> Any:
    from pathlib import Path

    parameters = {**dict(_flattened(config, "")), **dict(_flattened(_job_facts(), "ranktop."))}
    if outdir is not None and not mlflow.is_tracking_uri_set():
        mlflow.set_tracking_uri(Path(outdir, "mlruns").absolute().as_uri())
    script = Path(sys.argv[0]).stem if sys.argv[0] not in ("", "-", "-c") else "python"
    mlflow.set_experiment(
        name or os.environ.get("MLFLOW_EXPERIMENT_NAME") or os.environ.get("WANDB_PROJECT") or script
    )
    run = mlflow.start_run(**options)
    try:
        mlflow.log_params(parameters)
    except Exception as error:
        _log.warn(f"The MLflow run has started, but its parameters were refused: {error}")
    _log.info(f"MLflow run {run.info.run_name} ({run.info.run_id})")
    return run


def _job_facts() -> dict[str, Any]:
    # Only rank 0 is here, so nothing may wait for the others.
    texts = {name: _core.text(name) or None for name in ("launcher", "scheduler", "world_size", "num_nodes")}
    return {
        **texts,
        "hostname": _hosts.get_hostname(),
        "machine": _hosts.get_machine(),
        "gpus_per_node": _devices.get_gpus_per_node(),
        "device": _devices.get_torch_device_type(),
        "backend": _devices.get_torch_backend(),
        "working_directory": os.getcwd(),
        "version": _core.version(),
    }


def _flattened(values: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _load_settings() -> None:
    """Reads the nearest .env file. Variables that are set already stay as they are."""
    from pathlib import Path

    here = Path.cwd()
    files = (folder / ".env" for folder in (here, *here.parents))
    # Somebody else's file in a folder above, such as /tmp, must not send the run elsewhere.
    file = next(
        (f for f in files if os.path.isfile(f) and (f.parent == here or f.stat().st_uid == os.getuid())), None
    )
    if file is None:
        return
    dotenv = installed("dotenv")
    if dotenv is None:
        _log.warn(f"{file} is not read, since python-dotenv is not installed")
        return
    data = file.read_bytes()
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    for name, value in dotenv.dotenv_values(
        stream=io.StringIO(data.decode(encoding, "replace"), None)
    ).items():
        if value and name.startswith(_SETTINGS) and not os.environ.get(name):
            os.environ[name] = value
