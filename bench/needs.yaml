# Model-labelled. Each entry is one need, put in two or three ways. Two ways of putting one need should be linked, and
# any other pair should not. Neighbouring entries are close on purpose.
- parallel_task: Execute multiple tasks in parallel
  concurrent_task: Run several tasks at the same time
  fan_out: Start many jobs at once and collect their results
- scheduled_task: Run a task at a set time
  cron_job: Repeat a job on a timetable
- retry_task: Try a failed task again
  rerun_on_failure: Automatically repeat a step that errored
- cancel_task: Stop a task that is running
  abort_job: Kill a job before it finishes
- pdf_analyzer: Extract text, tables, and metadata from PDF files
  read_pdf: Get the contents of a PDF document
  parse_document: Pull the text out of PDF and Word files
- export_pdf: Save a report as a PDF file
  render_pdf: Turn Markdown or HTML into a PDF
- image_generation: Generate images from text descriptions
  draw_picture: Create an illustration from a prompt
  text_to_image: Make a picture of what the user describes
- ocr: Read the text in an image
  scan_text: Recognise printed words in a photo or screenshot
- web_search: Search the internet for pages
  google: Look something up online
  search_online: Find websites about a topic
- fetch_url: Download the contents of a web page
  http_get: Retrieve a URL and return its body
- code_search: Search the repository for a pattern
  grep: Find lines in source files that match a regular expression
- send_email: Send an email to a recipient
  mail_user: Write and deliver a message to an email address
- read_inbox: List the emails that have arrived
  fetch_mail: Retrieve unread messages from a mailbox
- post_to_slack: Post a message in a Slack channel
  notify_channel: Send a chat notification to the team's channel
- run_sql: Run a query against the database
  query_database: Select rows from a table with SQL
- migrate_schema: Apply a migration to the database schema
  alter_tables: Upgrade the structure of the database to the latest version
- run_tests: Run the project's test suite
  pytest: Execute the unit tests and report failures
- lint: Check the code for style problems
  static_analysis: Run a linter over the source files
- open_pull_request: Open a pull request with the changes
  create_merge_request: Submit a branch for code review
- create_issue: File a ticket in the issue tracker
  report_bug: Open a new bug ticket in Jira
- transcribe_audio: Turn a recording into text
  speech_to_text: Write down what is said in an audio file
- text_to_speech: Read text aloud
  synthesize_voice: Produce spoken audio from a sentence
- translate: Translate text into another language
  localize_text: Convert a message from English to French or German
- create_event: Add a meeting to the calendar
  book_meeting: Schedule an appointment with attendees
- long_term_memory: Remember facts between conversations
  persist_notes: Store what was learned so that later sessions can recall it
- ask_user: Ask the user a clarifying question
  request_input: Pause and get an answer from a person
- plot_chart: Draw a chart from a table of numbers
  visualize_data: Make a graph of a data set
- read_spreadsheet: Read the cells of an Excel workbook
  parse_xlsx: Load rows from a spreadsheet file
- delete_file: Remove a file from the workspace
  rm: Erase a file or folder on disk
- move_file: Move a file to another folder
  rename_path: Change the name or location of a file
- convert_currency: Convert an amount between currencies
  exchange_rate: Get the price of euros in dollars
- refund_payment: Give a customer their money back
  reverse_charge: Refund a card transaction
