FROM python:3.12-slim

RUN useradd --create-home --uid 1000 researcher && install -d -o researcher /data
WORKDIR /app
COPY pyproject.toml README.md LICENSE ./
COPY src src
# The versions are bounded in pyproject.toml.
# hadolint ignore=DL3013
RUN pip install --no-cache-dir ".[team]"
COPY deploy deploy

USER 1000
ENV DEEP_RESEARCHER_HOME=/data/home HF_HOME=/data/models
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=10m CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/api/health'); assert c.getresponse().status == 200"]
CMD ["deep-researcher", "serve", "--host", "0.0.0.0", "--port", "8000"]
