computeFault: {code: 500, message: canary}
