"""The findings of `render diff`. Each is a function of an Outcome; `judge.CHECKS` lists them."""
