"""The web table: one page that shows a recorded game, and on which a person can play one."""
