"""Reading and writing text: encodings, JSON, times, and the words of messages. It knows nothing about runs."""
