"""Issues a certificate for an IP address: certificates.py ADDRESS.

Standard input is the key and certificate of the CA, or empty for a new CA. It prints the PEM texts as JSON.
"""

import ipaddress
import json
import secrets
import sys
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


def name(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def key_usage(*allowed):
    usages = """digital_signature content_commitment key_encipherment data_encipherment key_agreement
        key_cert_sign crl_sign encipher_only decipher_only"""
    return x509.KeyUsage(**{usage: usage in allowed for usage in usages.split()})


def certify(subject, key, issuer, issuer_key, extensions):
    builder = x509.CertificateBuilder(
        issuer_name=issuer,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        # A new machine's clock may be years off, and nobody is there to renew a certificate.
        not_valid_before=datetime(1970, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC),
    )
    identifiers = [
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
    ]
    for extension in extensions + identifiers:
        builder = builder.add_extension(extension, isinstance(extension, (x509.BasicConstraints, x509.KeyUsage)))
    return builder.sign(issuer_key, hashes.SHA256())


def with_key(certificate, key):
    private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return (certificate.public_bytes(PEM) + private).decode()


if given := sys.stdin.buffer.read():
    ca, ca_key = x509.load_pem_x509_certificate(given), serialization.load_pem_private_key(given, None)
else:
    ca_name, ca_key = name(f"pulumi-baremetal site {secrets.token_hex(4)}"), ec.generate_private_key(ec.SECP256R1())
    ca = certify(ca_name, ca_key, ca_name, ca_key, [x509.BasicConstraints(True, 0), key_usage("key_cert_sign")])

server_key = ec.generate_private_key(ec.SECP256R1())
server_extensions = [
    x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(sys.argv[1]))]),
    x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]),
    key_usage("digital_signature"),
]
server = certify(name("Ironic"), server_key, ca.subject, ca_key, server_extensions)
print(json.dumps({"authority": with_key(ca, ca_key), "server": with_key(server, server_key)}))
