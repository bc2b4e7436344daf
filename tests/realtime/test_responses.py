"""Conversations whose user writes, so that they need no Parakeet."""

import io
import json
import socket
import threading

import hypothesis.strategies as st
import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import sonant

WEATHER = {"type": "function", "name": "weather", "parameters": {"type": "object", "properties": {}}}
TEXT = {"output_modalities": ["text"]}
COUNTING = "Apples are red, and bananas are yellow. Cherries are small, but melons are large."


def said(request):
    return [(message["role"], message["content"]) for message in request["messages"][1:]]


def address(server):
    return f"{server.url.replace('http', 'ws')}/v1/realtime"


def test_a_reply_is_spoken_with_the_protocols_events_in_order(converse, chat):
    talk = converse()
    chat.replies.append("<think>Be brief.</think>It is **late**.")
    talk.update(instructions="You tell the time.", audio={"output": {"voice": "default"}})
    talk.write("What time is it?")
    del talk.events[:]
    response = talk.respond(metadata={"topic": "time"})

    assert list(dict.fromkeys(event["type"] for event in talk.events)) == [
        "response.created",
        "response.output_item.added",
        "conversation.item.added",
        "response.content_part.added",
        "response.output_audio_transcript.delta",
        "response.output_audio.delta",
        "response.output_audio.done",
        "response.output_audio_transcript.done",
        "response.content_part.done",
        "conversation.item.done",
        "response.output_item.done",
        "response.done",
    ]
    assert (response["status"], response["metadata"]) == ("completed", {"topic": "time"})
    assert response["output"][0]["content"] == [{"type": "output_audio", "transcript": "It is late."}]
    expected = sonant.Synthesizer().synthesize(["It is **late**."]).samples
    np.testing.assert_allclose(np.frombuffer(talk.audio, "<i2") / 2**15, expected, atol=1e-4)
    assert (chat.requests[0]["model"], chat.keys) == ("small", ["Bearer for-the-model"])
    assert chat.requests[0]["messages"] == [
        {"role": "system", "content": "You tell the time."},
        {"role": "user", "content": "What time is it?"},
    ]


def test_a_greeting_follows_a_users_message_and_keeps_its_lines(converse, chat):
    talk = converse()
    chat.replies.append("We have:\n\n- **Tea**\n- Milk")
    talk.respond()
    talk.respond(**TEXT)
    assert said(chat.requests[1]) == [
        ("user", "(The conversation begins.)"),
        ("assistant", "We have:\nTea\nMilk"),
        ("user", "(Your turn.)"),  # or llama.cpp and Ollama would only lengthen the last message
    ]


def test_a_greeting_stays_before_what_the_user_said_meanwhile(converse, chat):
    talk, slow = converse(), threading.Event()
    chat.replies.append([slow, "Welcome."])
    talk.send("response.create", response=TEXT)
    talk.write("Are you open?")
    slow.set()
    talk.until("response.done")
    talk.respond(**TEXT)
    assert said(chat.requests[1])[1:] == [("assistant", "Welcome."), ("user", "Are you open?")]


def test_a_picture_and_the_words_around_it_are_one_message(converse, chat):
    talk, url = converse(), "data:image/png;base64,AAAA"
    talk.write("Look.")
    talk.send("conversation.item.create", **item_with({"type": "input_image", "image_url": url}))
    talk.until("conversation.item.done")
    talk.write("What is it?")
    talk.respond(**TEXT)
    picture = {"type": "image_url", "image_url": {"url": url}}
    assert said(chat.requests[0]) == [("user", [picture, {"type": "text", "text": "Look.\nWhat is it?"}])]


def test_an_append_of_no_audio_does_no_harm(converse):
    talk = converse()
    talk.send("input_audio_buffer.append", audio="")
    talk.connection._connection.ping().wait(60)  # so that nothing else is waiting behind it
    assert talk.update() == talk.session


def test_the_choice_of_tool_holds_where_the_chat_server_ignores_it(converse, chat):
    talk = converse()
    talk.update(**TEXT, tools=[WEATHER, {"type": "function", "name": "hang_up"}])
    talk.respond(tool_choice={"type": "function", "name": "hang_up"})
    talk.respond(tool_choice="none")
    named, none = chat.requests
    whole = {"name": "hang_up", "description": "", "parameters": {"type": "object", "properties": {}}}
    assert (named["tools"], named["tool_choice"]) == ([{"type": "function", "function": whole}], "required")
    assert "tools" not in none
    talk.send("response.create", response={"tool_choice": {"type": "function", "name": "dance"}})
    assert "'dance'" in talk.until("error")["error"]["message"]


def test_a_null_in_the_models_stream_is_a_field_left_out(converse, chat):
    chunks = [
        {
            "choices": [{"delta": {"content": "Yes."}}],
            "usage": {"prompt_tokens": 7, "completion_tokens": None},
        },
        {"choices": [{"delta": None, "finish_reason": "stop"}]},
    ]
    chat.replies.append(["".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode()])
    response = converse().respond(**TEXT)
    assert (response["status"], response["usage"]["input_tokens"]) == ("completed", 7)


def test_a_telephones_format_is_kept_by_later_updates(converse, chat):
    talk = converse()
    chat.replies.append("Hello.")
    talk.update(audio={"output": {"format": {"type": "audio/pcmu"}}})
    assert talk.update(audio={"output": {"speed": 1.25}})["audio"]["output"]["format"] == {
        "type": "audio/pcmu"
    }
    talk.respond()
    heard, _ = soundfile.read(
        io.BytesIO(talk.audio), samplerate=8000, channels=1, format="RAW", subtype="ULAW"
    )
    expected = sonant.Synthesizer().synthesize(["Hello."], sample_rate=8000, speed=1.25).samples
    np.testing.assert_allclose(heard, expected, atol=0.03)


def test_what_comes_before_a_tool_call_is_spoken_while_the_call_is_written(converse, chat):
    talk, slow = converse(), threading.Event()
    chat.replies.append(["Looking up flight 4", ("weather", {"city": "Oslo"}), slow])
    talk.send("response.create")
    assert talk.until("response.output_audio_transcript.delta")["delta"].startswith("Looking")
    slow.set()
    assert talk.until("response.done")["response"]["status"] == "completed"


def test_tool_calls_pass_through_both_ways(converse, chat):
    talk = converse()
    chat.replies += [["Let me check.", ("weather", {"city": "Oslo"}), ("weather", {"city": "Lima"})], "Rain."]
    talk.update(tools=[WEATHER])
    talk.write("Weather?")
    message, *calls = talk.respond()["output"]
    assert message["content"][0]["transcript"] == "Let me check."
    assert [json.loads(call["arguments"])["city"] for call in calls] == ["Oslo", "Lima"]
    assert chat.requests[0]["tools"][0]["function"] == {
        "name": "weather",
        "description": "",
        "parameters": WEATHER["parameters"],
    }
    assert chat.requests[0]["tool_choice"] == "auto"

    for call, output in zip(calls[::-1], ["dry", "wet"], strict=True):
        item = {"type": "function_call_output", "call_id": call["call_id"], "output": output}
        talk.send("conversation.item.create", item=item)
    talk.respond(**TEXT)
    assert said(chat.requests[1]) == [
        ("user", "Weather?"),
        ("assistant", "Let me check."),
        ("tool", "wet"),
        ("tool", "dry"),
    ]
    _, _, asked, *answers = chat.requests[1]["messages"]
    assert [call["id"] for call in asked["tool_calls"]] == [answer["tool_call_id"] for answer in answers]


def test_a_reply_that_is_only_a_call_has_no_speech_and_an_unanswered_call_is_left_out(converse, chat):
    talk = converse()
    chat.replies.append(["\n\n", ("weather", {})])
    talk.write("Weather?")
    assert [item["type"] for item in talk.respond()["output"]] == ["function_call"]
    assert not talk.audio
    talk.write("Never mind.")
    talk.respond(**TEXT)
    assert said(chat.requests[1]) == [("user", "Weather?\nNever mind.")]


def test_a_sentence_is_spoken_while_the_model_is_still_at_its_tool_call(converse, chat):
    talk, slow = converse(), threading.Event()
    chat.replies.append(["Let me check that for you.", slow, ("weather", {})])
    talk.send("response.create")
    assert talk.until("transcript.delta")["delta"].startswith("Let me")
    slow.set()
    assert len(talk.until("response.done")["response"]["output"]) == 2


def test_the_history_keeps_only_the_words_that_were_played(converse, chat):
    talk = converse()
    chat.replies.append(COUNTING)
    talk.write("Fruit?")
    item_id = talk.respond()["output"][0]["id"]
    words = {word.word: word for word in sonant.Synthesizer().synthesize([COUNTING]).words}
    for word, kept in ("red", "Apples are red,"), ("Cherries", COUNTING[:48]):
        played = round(1000 * words[word].end)
        talk.send("conversation.item.truncate", item_id=item_id, content_index=0, audio_end_ms=played)
        assert talk.until("truncated")["audio_end_ms"] == played
        talk.respond(**TEXT, conversation="none")
        assert said(chat.requests[-1])[:2] == [("user", "Fruit?"), ("assistant", kept)]


def test_a_cancel_stops_the_speech_and_the_model(converse, chat):
    talk = converse()
    chat.replies.append([f"{COUNTING} And", threading.Event()])
    talk.send("response.create")
    talk.until("output_audio.delta")
    talk.send("response.create", event_id="second")
    error = talk.until("error")["error"]
    assert (error["code"], error["event_id"]) == ("conversation_already_has_active_response", "second")
    talk.send("response.cancel")
    response = talk.until("response.done")["response"]
    assert response["status_details"] == {"type": "cancelled", "reason": "client_cancelled"}
    assert chat.hung_up.wait(60)

    del talk.events[:]
    talk.send("response.cancel")
    assert talk.until("error")["error"]["code"] == "response_cancel_not_active"
    assert len(talk.events) == 1


def test_a_client_that_leaves_stops_the_model(converse, chat):
    talk = converse()
    chat.replies.append(["Well", threading.Event()])
    talk.send("response.create", response=TEXT)
    talk.until("output_text.delta")
    talk.connection.close()
    assert chat.hung_up.wait(60)


def test_items_are_placed_fetched_and_deleted(converse, chat):
    talk = converse()
    talk.update(instructions="")
    last = talk.write("c")
    first = talk.write("a", previous_item_id="root")
    talk.write("b", "assistant", previous_item_id=first)
    talk.write("Be kind.", "system")
    talk.send("conversation.item.delete", item_id=talk.write("d"))
    talk.send("conversation.item.retrieve", item_id=last)
    assert talk.until("retrieved")["item"]["content"][0]["text"] == "c"
    talk.respond(**TEXT)
    assert [message["content"] for message in chat.requests[0]["messages"]] == ["Be kind.", "a", "b", "c"]
    talk.respond(**TEXT, conversation="none", input=[{"type": "item_reference", "id": last}])
    assert chat.requests[1]["messages"] == [{"role": "user", "content": "c"}]


def test_the_oldest_turns_go_when_the_model_has_no_room(converse, chat):
    talk = converse()
    ids = [talk.write(text, role) for text, role in zip("abcde", ["user", "assistant"] * 3, strict=False)]
    chat.replies.append((400, "the request exceeds the available context size, try increasing it"))
    assert talk.respond(**TEXT)["status"] == "completed"
    assert said(chat.requests[1]) == [("user", "c"), ("assistant", "d"), ("user", "e")]
    assert [event["item_id"] for event in talk.of("deleted")] == ids[:2]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((404, "model 'small' not found"), "404: model 'small' not found. Check --llm and --llm-model"),
        ((401, "Wrong key: for-the-model"), "SONANT_LLM_KEY"),
        ((429, "No credit is left for for-the-model"), "429: No credit is left for ***"),
        (["Half a", b":\n\n"], "broke off its reply"),
        (["Half a", b'data: {"error": {"message": "out of memory"}}\n\n'], "out of memory"),
        ([b"data: <html>\n\n"], "does not stream in OpenAI's chat protocol"),
    ],
)
@pytest.mark.parametrize("modality", ["audio", "text"])
def test_a_failing_model_fails_the_response_and_not_the_session(converse, chat, reply, cause, modality):
    talk = converse()
    chat.replies.append(reply)
    response = talk.respond(output_modalities=[modality])
    assert response["status"] == "failed"
    assert cause in response["status_details"]["error"]["message"]
    assert "for-the-model" not in json.dumps(talk.events)
    assert talk.respond(**TEXT)["status"] == "completed"


def item_with(*content):
    return {"item": {"type": "message", "role": "user", "content": list(content)}}


@pytest.mark.parametrize(
    ("kind", "fields", "code", "param"),
    [
        ("output_audio_buffer.clear", {}, "invalid_value", "type"),
        ("transcription_session.update", {}, "invalid_value", "type"),
        (None, {}, "invalid_event", "type"),
        ("session.update", {}, "missing_required_parameter", "session"),
        ("session.update", {"session": {"modalities": ["text"]}}, "unknown_parameter", "session.modalities"),
        ("session.update", {"session": {"llm": "http://127.0.0.1:1"}}, "unknown_parameter", "session.llm"),
        (
            "session.update",
            {"session": {"tools": [{"type": "mcp"}]}},
            "invalid_value",
            "session.tools.0.type",
        ),
        ("session.update", {"session": {"prompt": {"id": "p"}}}, "invalid_value", "session.prompt"),
        ("session.update", {"session": {"audio": {"output": {"voice": "nobody"}}}}, None, None),
        ("input_audio_buffer.append", {"audio": "not base64!"}, "invalid_value", "audio"),
        ("input_audio_buffer.commit", {}, "input_audio_buffer_commit_empty", None),
        ("conversation.item.delete", {"item_id": "x"}, "item_delete_invalid_item_id", "item_id"),
        ("conversation.item.create", {"item": {"type": "message"}}, "invalid_value", "item"),
        (
            "conversation.item.create",
            item_with({"type": "input_image", "image_url": "http://127.0.0.1:1/a.png"}),
            "invalid_value",
            "item.content.0",
        ),
    ],
)
def test_what_cannot_be_done_gets_an_error_and_changes_nothing(converse, kind, fields, code, param):
    talk = converse()
    talk.send(kind, event_id="mine", **fields)
    error = talk.until("error")["error"]
    assert (error["type"], error["code"], error["param"]) == ("invalid_request_error", code, param)
    assert error["event_id"] == "mine"
    assert talk.update() == talk.session


NAMES = "session audio input output format type rate item role content text item_id response tools name id"
WORDS = st.sampled_from([*NAMES.split(), "message", "user", "input_text", "\ud800"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
)
KINDS = "session.update conversation.item.create conversation.item.truncate response.create response.cancel"


def test_no_event_is_met_with_silence_or_a_server_error(converse, chat):
    talk = converse()
    talk.update(**TEXT)

    @settings(max_examples=150, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(KINDS.split()), st.dictionaries(WORDS.filter("type".__ne__), VALUES, max_size=3))
    def check(kind, fields):
        talk.connection.send_raw(json.dumps({"type": kind, **fields}))
        talk.send("input_audio_buffer.clear")
        answers = [json.loads(talk.connection.recv_bytes())]
        while answers[-1]["type"] != "input_audio_buffer.cleared":
            answers.append(json.loads(talk.connection.recv_bytes()))
        assert len(answers) > 1
        assert "server_error" not in json.dumps(answers)

    check()


def test_without_a_model_it_says_how_to_get_replies(converse, server):
    talk = converse(server)
    assert talk.session["type"] == "transcription"
    talk.send("response.create")
    assert "--llm" in talk.until("error")["error"]["message"]
    assert server.http.get("/health").json()["llm"] is False


def test_the_key_and_the_origin_are_checked(agent):
    key = "openai-insecure-api-key.open%2Dsesame"
    with connect(address(agent), subprotocols=[key, "realtime"]) as client:
        assert (client.subprotocol, json.loads(client.recv())["type"]) == ("realtime", "session.created")
    for options, status in [
        ({}, 401),
        ({"subprotocols": ["realtime", key[:-1]]}, 401),
        ({"subprotocols": ["realtime", key], "origin": "https://page.test"}, 403),
    ]:
        with pytest.raises(InvalidStatus, match=str(status)), connect(address(agent), **options):
            pass
    assert "sesame" not in agent.log()


def test_a_missing_chat_server_and_an_idle_client_are_told(start_server, converse):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    talk = converse(start_server(llm=f"http://me:secret@127.0.0.1:{port}", stall_seconds=2))
    message = talk.respond(**TEXT)["status_details"]["error"]["message"]
    assert "does not answer" in message and "secret" not in message
    assert talk.until("error")["error"]["code"] == "session_expired"
    with pytest.raises(ConnectionClosed):
        talk.until("anything")


def test_a_server_that_stops_finishes_its_reply(start_server, converse, chat):
    server, rest = start_server(llm=chat.url.removesuffix("/v1"), shutdown_seconds=60), threading.Event()
    talk, idle = converse(server), converse(server)
    chat.replies.append(["One", rest, " two."])
    talk.send("response.create", response=TEXT)
    talk.until("output_text.delta")
    server.process.terminate()
    with pytest.raises(ConnectionClosed, match="1012"):
        idle.until("anything")
    rest.set()
    assert talk.until("output_text.done")["text"] == "One two."
