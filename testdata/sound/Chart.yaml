apiVersion: v2
name: sound
description: A small chart with no DNS fault
version: 0.1.0
