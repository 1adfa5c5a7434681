"""HTTP clients that honour the user's proxy and certificates, and reach loopback directly."""

import ipaddress
import os
import ssl
from collections.abc import Mapping
from functools import cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from deep_researcher.errors import SettingsError

AGENT = "DeepResearcher"
USER_AGENT = f"{AGENT}/0.1 (research assistant; fetches pages on a user's request)"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or is_loopback(url) or proxy_bypass(parts.netloc):
        return None
    return proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"


@cache
def trusting(*bundles: str) -> ssl.SSLContext:
    context = httpx.create_ssl_context()
    for bundle in bundles:
        context.load_verify_locations(bundle)
    return context


def bundles() -> list[str]:
    names = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
    return list(dict.fromkeys(filter(None, map(os.environ.get, names))))


def certificates() -> ssl.SSLContext:
    try:
        return trusting(*bundles())
    except OSError as error:
        raise SettingsError(
            f"Cannot load the CA bundle {', '.join(bundles())}. "
            "Check SSL_CERT_FILE, REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE."
        ) from error


def transport_to(url: str) -> httpx.AsyncHTTPTransport:
    return httpx.AsyncHTTPTransport(verify=certificates(), proxy=proxy_for(url))


def client_for(url: str, timeout: float = 20) -> httpx.AsyncClient:
    """For a service that the operator named. Pages go through the address guard instead."""
    return httpx.AsyncClient(
        transport=transport_to(url),
        timeout=timeout,
        headers={"User-Agent": USER_AGENT},
        follow_redirects=True,
    )


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def retry_after(headers: Mapping[str, str]) -> float:
    value = headers.get("retry-after", "")
    return float(value) if value.replace(".", "", 1).isdecimal() else 0
