use_default_settings: true
server:
  secret_key: "only-the-app-can-reach-this-server"
  limiter: false
search:
  formats: [html, json]
