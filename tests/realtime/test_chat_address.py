import asyncio

import pytest

from sonant.errors import InvalidInput, Unavailable
from sonant.serving.chat import ChatModel, Completion
from sonant.settings import Settings


@pytest.mark.parametrize(
    "url", ["localhost:11434", "http://localhost:11434v1", "http://[::1/v1", "http://:80", "http://a:99999"]
)
def test_a_mistyped_address_is_refused_at_the_start(url):
    with pytest.raises(InvalidInput, match="such as http://"):
        Settings(llm=url)


def test_a_key_that_no_header_can_hold_is_refused_at_the_start():
    with pytest.raises(InvalidInput, match="SONANT_LLM_KEY"):
        Settings(llm_key="“pasted”")


def test_a_refusal_that_quotes_the_address_gives_no_secret_away(chat):
    model = ChatModel(f"{chat.url}?key=s3cret", None, None, 60)
    with pytest.raises(Unavailable, match=r"Cannot POST /v1/chat/completions\?\*\*\*\."):
        asyncio.run(anext(model.stream({}, Completion())))
