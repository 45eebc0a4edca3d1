import os

import pytest

from support.editor import Editor


@pytest.fixture(scope="session")
def server_environment(tmp_path_factory):
    kept = {k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "CONDA_PREFIX")}
    return {**kept, "XDG_CONFIG_HOME": str(tmp_path_factory.mktemp("config"))}


@pytest.fixture(scope="session")
async def _shared(server_environment):
    editor = await Editor.start(env=server_environment)
    yield editor
    await editor.quit()


@pytest.fixture
async def editor(_shared):
    yield _shared
    for buffer in list(_shared.buffers.values()):
        buffer.close()
    _shared.configure()
    said = _shared.said
    for record in (_shared.messages, _shared.published, _shared.stale_models):
        record.clear()
    for record in (_shared.questions, _shared.answers, _shared.selected, _shared.shown_documents):
        record.clear()
    assert not [message for message in said if "internal error" in message]


@pytest.fixture
async def start(server_environment):
    """Starts a server of the test's own."""
    editors = []

    async def start_one(abilities=None, settings=None, root=None, held=None):
        editors.append(await Editor.start(abilities, settings, server_environment, root, held))
        return editors[-1]

    yield start_one
    for editor in editors:
        await editor.quit()
