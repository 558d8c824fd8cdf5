"""Downloads a model into the Hugging Face cache. Only `handrail models pull` comes here."""

import glob
import os
from contextlib import suppress

import huggingface_hub as hub
from huggingface_hub import constants, errors

from handrail.hub.choices import ModelError, files_in, files_needed
from handrail.hub.model import Model
from handrail.hub.tokens import TokenSources

# The client would otherwise look up which agent runs it, and tell the hub.
constants.HF_HUB_DISABLE_TELEMETRY = True


def pull(name: str, tokens: TokenSources, *, update: bool) -> str:
    """Returns the folder of a model that has been seen to work. A cached one needs no token or network."""
    if not update:
        with suppress(ModelError):
            return tried(_cached_folder(name))
    return tried(_download(name, tokens.token))


def tried(folder: str) -> str:
    Model(files_in(folder))
    return os.path.abspath(folder)


def _cached_folder(name: str) -> str:
    for file in ("config.json", "onnx/config.json"):
        with suppress(ValueError):
            if isinstance(path := hub.try_to_load_from_cache(name, file), str):
                return path.removesuffix(file)
    return ""


def _download(name: str, token: str | None) -> str:
    try:
        client = hub.HfApi(token=token)
        names = [file.rfilename for file in client.model_info(name).siblings or ()]
        patterns = list(map(glob.escape, files_needed(names)))
        return str(hub.snapshot_download(name, allow_patterns=patterns, token=token))
    except ModelError:
        raise
    except errors.GatedRepoError:
        raise ModelError(f"it is gated. Accept its licence on {_server()}, and set HF_TOKEN") from None
    except errors.RepositoryNotFoundError:
        raise ModelError(f"{_server()} has no such model, or the token does not give access to it") from None
    except errors.HfHubHTTPError as error:
        raise ModelError(f"{_server()} answered with status {error.response.status_code}") from None
    except Exception as error:  # which errors a download raises depends on the client's version
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise ModelError(f"the download from {_server()} failed ({cause})") from None


def _server() -> str:
    return constants.ENDPOINT.partition("://")[2].rpartition("@")[2]
