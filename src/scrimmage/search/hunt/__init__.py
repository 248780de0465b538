"""`hunt`: an exploration with an improvising model, a stand-in world and checks of its own."""
