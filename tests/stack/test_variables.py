"""`${NAME}` means the same wherever it stands, and follows a variable that changes."""


def test_the_order_of_env_does_not_matter(project):
    outcome = project.run("""
        run: echo "$A $SELF $ONE $PATH"
        env: {A: "a${B}", B: "b${C}", C: c, SELF: "s${SELF}", ONE: "1${TWO}", TWO: "2${ONE}", PATH: "/first:${PATH}"}
        expected: {stdout: "abc s${SELF} 1${TWO} /first:/"}
        cases:
          alone: {}
          with setup: {setup: ["true"]}
          with further parts: {workspaces: {other: null}, services: {idle: {run: sleep 600}}}
    """)
    assert outcome.code == 0, outcome


def test_a_script_follows_a_variable_and_knows_what_it_said_before(project):
    outcome = project.run("""
        script: {main: [{steps: ["first ${ITEM}", "second ${ITEM}"]}]}
        steps:
          - repeat:
              each: [a, b]
              steps:
                - http:
                    post: ${OPENAI_BASE_URL}/chat/completions
                    json: {model: m, messages: [{role: user, content: hi}]}
                  reply: first ${ITEM}
                - http:
                    post: ${OPENAI_BASE_URL}/chat/completions
                    json:
                      model: m
                      messages:
                        - {role: user, content: hi}
                        - {role: assistant, content: first a}
                        - {role: user, content: go on}
                  reply: second ${ITEM}
        expected: {}
    """)
    assert outcome.code == 0, outcome
