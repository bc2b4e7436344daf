"""OpenAI's Realtime protocol: a conversation, or only its transcription, over one WebSocket."""
