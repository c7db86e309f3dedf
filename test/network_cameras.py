"""Cameras on loopback that ask for a password: JPEG over RTSP (RFC 2326, RFC 2435) or over HTTP."""

import base64
import itertools
import select
import socket
import socketserver
import struct
import threading
from contextlib import suppress
from urllib.parse import quote

import cv2

PASSWORD = "hunter2 @/#+"
LOGIN = f"admin:{quote(PASSWORD, safe='')}"
_AUTHORIZATION = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
_SDP = b"v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 26\r\na=control:video\r\n"


class Camera(socketserver.ThreadingTCPServer):
    """Set `image` to change what it sees, and `state` to "on", "off" (it hangs up) or "frozen" (it goes silent)."""

    def __init__(self, scheme, image, files=None):
        super().__init__(("127.0.0.1", 0), {"rtsp": _Rtsp, "http": _Http}[scheme])
        self.scheme, self.image, self.files, self.state = scheme, image, files or {}, "on"
        self.port, self.sent, self.connections = self.server_address[1], 0, set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def address(self, login=LOGIN, path="/live"):
        return f"{self.scheme}://{login}@127.0.0.1:{self.port}{path}"

    def __exit__(self, *_):
        self.state = "off"
        self.shutdown()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(OSError):
            while self.server.state != "off" and (request := self.rfile.readline().decode().split()):
                lines = itertools.takewhile(bytes.strip, self.rfile)
                headers = {k.lower(): v.strip() for k, _, v in (line.decode().partition(":") for line in lines)}
                allowed = headers.get("authorization") == _AUTHORIZATION
                if not self.answer(*request[:2], headers, allowed):
                    break
        self.server.connections.discard(self.connection)

    def reply(self, status, *headers, body=b""):
        self.wfile.write("\r\n".join([status, *headers, "", ""]).encode() + body)

    def jpegs(self):
        """Until the client says anything or leaves. A connection that froze stays so, as when a router forgets it."""
        frozen = False
        while self.server.state != "off" and not select.select([self.connection], [], [], 0.02)[0]:
            frozen |= self.server.state == "frozen"
            if not frozen:
                yield cv2.imencode(".jpg", self.server.image)[1].tobytes()
                self.server.sent += 1


class _Http(_Handler):
    def answer(self, method, path, headers, allowed):
        if not allowed:
            self.reply("HTTP/1.0 401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"', "Content-Length: 0")
        elif path in self.server.files:
            body = self.server.files[path]
            self.reply("HTTP/1.0 200 OK", f"Content-Length: {len(body)}", body=body)
        elif path == "/live":
            self.reply("HTTP/1.0 200 OK", "Content-Type: multipart/x-mixed-replace; boundary=frame")
            for jpeg in self.jpegs():
                self.reply("--frame", "Content-Type: image/jpeg", f"Content-Length: {len(jpeg)}", body=jpeg + b"\r\n")
        else:
            self.reply("HTTP/1.0 404 Not Found", "Content-Length: 0")


class _Rtsp(_Handler):
    def answer(self, method, path, headers, allowed):
        number = f"CSeq: {headers['cseq']}"
        ok = "RTSP/1.0 200 OK", number
        if not allowed:
            self.reply("RTSP/1.0 401 Unauthorized", number, 'WWW-Authenticate: Basic realm="camera"')
        elif method == "DESCRIBE":
            self.reply(*ok, "Content-Type: application/sdp", f"Content-Length: {len(_SDP)}", body=_SDP)
        elif method == "SETUP":
            self.reply(*ok, "Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
        else:
            self.reply(*ok, "Session: 1")
        if allowed and method == "PLAY":
            self.play()
        return method != "PLAY" or not allowed

    def play(self):
        """Interleaved in the connection, each frame in one packet."""
        for index, jpeg in enumerate(self.jpegs()):
            first = jpeg.index(b"\xff\xdb")
            tables = jpeg[first + 5 : first + 69] + jpeg[first + 74 : first + 138]
            height, width = struct.unpack_from(">HH", jpeg, jpeg.index(b"\xff\xc0", first + 138) + 5)
            packet = struct.pack(">BBHII", 0x80, 0x80 | 26, index % 65536, index * 3600, 1)
            packet += struct.pack(">IBBBBHH", 0, 1, 255, width // 8, height // 8, 0, len(tables))
            packet += tables + jpeg[jpeg.index(b"\xff\xda", first + 138) + 14 : -2]
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
