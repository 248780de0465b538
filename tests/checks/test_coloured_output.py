def test_matchers_see_through_colour(project):
    outcome = project.run(r"""
        run: printf '\033[1mERR\033[0mOR \033[32mDONE\033[0m\n'
        cases:
          forbidden: {expected: {stdout: {not_contains: ERROR}}}
          shown: {expected: {stdout: {exact: ERROR DONE, regex: ^ERROR}}}
          raw: {expected: {stdout: {contains: "\e[32mDONE"}}}
          forbidden raw: {expected: {stdout: {contains: ERROR, not_contains: "\e["}}}
          reply:
            steps: [{run: 'printf "ERR\033[0mOR"', reply: {not_contains: ERROR}}]
            expected: {}
    """)
    failed = [name for name, test in outcome.tests.items() if test["status"] == "FAIL"]
    assert failed == ["forbidden", "forbidden raw", "reply"]
