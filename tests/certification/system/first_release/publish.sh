#!/bin/sh
# Certified by the first release. Any change to this folder breaks its certificate.
exec reference-pipeline publish --batch "$1" --raw "$2"
