"""Turns a game into logs, text and pictures, and reads a chat model's reply as a move."""
