"""Push Relay beside Appwrite's Web SDK. Start it with tests/bench/run."""
