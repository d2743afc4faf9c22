from typing import TypedDict

from django.conf import settings
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from backend.accounts import laptop_login, rates
from backend.common.rest import Input, documented

# A whole office may be behind one address.
REQUESTS_A_MINUTE, CLAIMS_A_MINUTE = 120, 3000


class KeylessView(APIView):
    authentication_classes = ()
    permission_classes = ()


class Device(Input):
    device_name = serializers.CharField(max_length=200)


class LoginStarted(TypedDict):
    device_code: str
    user_code: str
    verification_url: str
    interval: int
    expires_in: int


class LoginRequestsView(KeylessView):
    @documented(returns=LoginStarted, body=Device)
    def post(self, request: Request) -> Response:
        """Starts a laptop's login. Open `verification_url`, then claim every `interval` seconds."""
        rates.admit_address(request, "login requests", REQUESTS_A_MINUTE)
        login, device_code = laptop_login.request_login(**Device.check(request.data))
        return Response(
            LoginStarted(
                device_code=device_code,
                user_code=login.user_code,
                verification_url=f"{settings.PUBLIC_URL}/approve-laptop?code={login.user_code}",
                interval=laptop_login.POLL_SECONDS,
                expires_in=int(laptop_login.LIFETIME.total_seconds()),
            )
        )


class DeviceCode(Input):
    device_code = serializers.CharField(max_length=200)


class Claimed(TypedDict):
    api_key: str


class ClaimView(KeylessView):
    @documented(returns=Claimed, body=DeviceCode)
    def post(self, request: Request) -> Response:
        """The key, once; 202 while nobody has answered; 410 if refused or expired."""
        rates.admit_address(request, "login claims", CLAIMS_A_MINUTE)
        secret = laptop_login.claim_key(**DeviceCode.check(request.data))
        return Response(Claimed(api_key=secret)) if secret else Response({"status": "pending"}, 202)
