"""Drives a kernel through the real jupyter_client. Reads one JSON command a line, and prints one JSON answer a line."""

import json
import queue
import sys

import nbformat
from jupyter_client import KernelManager

PATIENCE = 60

manager = KernelManager(kernel_name="tapescope")
manager.start_kernel()
client = manager.client()
client.start_channels()
client.wait_for_ready(PATIENCE)


def published(is_last):
    """The messages on IOPub up to one that ends the wait. Each output must be one that a notebook can hold."""
    messages = []
    while not (messages and is_last(messages[-1])):
        message = client.get_iopub_msg(timeout=PATIENCE)
        if message["msg_type"] in ("stream", "display_data", "execute_result", "error"):
            nbformat.v4.output_from_msg(message)
        parent = message["parent_header"].get("msg_id")
        messages.append({"type": message["msg_type"], "parent": parent, **message["content"]})
    return messages


def send(msg_type, content, metadata=None):
    message = client.session.msg(msg_type, content, metadata=metadata)
    client.shell_channel.send(message)
    return message["header"]["msg_id"]


def finish(msg_id):
    reply = client.get_shell_msg(timeout=PATIENCE)
    while reply["parent_header"]["msg_id"] != msg_id:
        reply = client.get_shell_msg(timeout=PATIENCE)
    messages = published(lambda it: it["parent"] == msg_id and it.get("execution_state") == "idle")
    return {"reply": reply["content"], "messages": [it for it in messages if it["parent"] == msg_id]}


def call(method, *arguments):
    return finish(getattr(client, method)(*arguments))


def printed(text):
    return published(lambda it: text in it.get("text", ""))[-1]


def send_with_key(key, code):
    own, client.session.key = client.session.key, key.encode()
    try:
        client.execute(code)
    finally:
        client.session.key = own


def is_beating():
    return client.hb_channel.is_beating()


def interrupt():
    manager.interrupt_kernel()


def restart():
    manager.restart_kernel()
    client.wait_for_ready(PATIENCE)


def shut_down():
    process = manager.provisioner.process
    client.shutdown()
    reply = client.get_control_msg(timeout=PATIENCE)
    return {"reply": reply["content"], "status": process.wait(PATIENCE)}


try:
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            answer = {"value": globals()[name](*arguments)}
        except queue.Empty:
            answer = {"error": f"No answer to {line}"}
        except Exception as error:
            answer = {"error": repr(error)}
        print(json.dumps(answer), flush=True)
finally:
    client.stop_channels()
    manager.shutdown_kernel(now=True)
