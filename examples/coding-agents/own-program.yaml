# Your own program starts the coding agents. Scrimmage only stands between them and their models.
name: a program that starts coding agents
run: sh "$SCENARIO_DIR/pipeline.sh"
agents:
  author: {match: You are the author}
  checker: {match: You are the checker}
script:
  author:
    - steps:
        - {call: write_file, args: {path: greeting.txt, content: "hello\n"}}
        - Written.
  checker:
    - steps:
        - {call: shell, args: {command: grep hello greeting.txt}}
        - APPROVE
expected:
  stdout: APPROVE
  state: {files: [{path: greeting.txt, content: hello}]}
