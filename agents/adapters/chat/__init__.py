"""Lets a chat model play, through any server that speaks OpenAI's protocol."""
