"""A language model as the judge, through OpenAI's chat API. See docs/reference/judge.md."""
