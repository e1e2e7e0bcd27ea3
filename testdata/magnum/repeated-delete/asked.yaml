recentDeletions: [{id: "fake:///aaaaaaaa-0000-4000-8000-000000000000/3", time: "2026-12-25T09:00:00Z"}]
