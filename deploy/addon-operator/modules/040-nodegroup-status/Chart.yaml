apiVersion: v2
name: nodegroup-status
description: Keeps the status of NodeGroups true
version: 0.2.0
