# The recommended rules, with every warning made an error.
extends: [recommended-strict]
rules:
  # A typed operation has one response for every error, so that a client has one place to look.
  operation-4xx-response: off
  # The root only redirects.
  operation-2xx-response: off
