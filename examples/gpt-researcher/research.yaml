name: gpt-researcher
description: >
  gpt-researcher as it is released. Install requirements.txt, and run this once with --record-outside, which fetches
  tiktoken's vocabularies. From then on it needs no network.
run: python "$SCENARIO_DIR/research.py" "Why did salmon return to the river Ell?"
timeout: 60s
env:
  TAVILY_API_KEY: tvly-dummy-0123456789
  COMPRESSION_THRESHOLD: "0"  # Pages as short as these would not be sifted by their embeddings.

outside:
  POST api.tavily.com/search:
    - when: {body: {query: {contains: fish pass}}}
      json: {results: [{url: "https://rivers.test/weir", content: A way round the weir.}]}
    - when: {body: {query: {contains: water}}}
      json: {results: [{url: "https://rivers.test/water", content: What the samples show.}]}
    - json: {results: [{url: "https://kitchen.test/recipes", content: Quick suppers with fish.}]}
  GET rivers.test/weir: {$file: pages/weir.html}
  GET rivers.test/water: {$file: pages/water.html}
  GET kitchen.test/recipes: {$file: pages/recipes.html}
  GET openaipublic.blob.core.windows.net/encodings/*: record

agents:
  chooser: {match: This task involves researching a given topic}
  planner: {match: {model: o4-mini}}  # It has no system prompt.
  writer: {match: You are a river ecologist}

script:
  chooser:
    - steps:
        - say: {server: River Agent, agent_role_prompt: You are a river ecologist.}
  planner:
    - steps:
        - say: [salmon at the fish pass of the weir, oxygen in the water of the river]
  writer:
    - steps: ["# Salmon in the Ell\n\nA fish pass and cleaner water brought them back."]

rules:
  # A model writes a report whatever it is given, so look at what it was given.
  - eventually:
      event:
        type: model.requested
        agent: writer
        data: {text: {contains: [412 salmon, 9 milligrams a litre]}}
expected: {stdout: cleaner water brought them back}

cases:
  reports from the pages: {}
  reports from nothing when the search is down:
    faults: [{do: http, status: 503, host: api.tavily.com}]
    expected: {violates: [eventually]}
