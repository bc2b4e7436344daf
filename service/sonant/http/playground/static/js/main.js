import { setUpListen } from "./listen/panel.js";
import { setUpSearch, showWhetherIndexed } from "./search/panel.js";
import { watchServer } from "./server.js";
import { setUpSpeak } from "./speak/panel.js";
import { keepFields } from "./storage.js";
import { setUpTabs, showTab } from "./tabs.js";
import { setUpTalk } from "./talk/panel.js";

keepFields();
setUpTabs();
setUpSpeak();
setUpListen();
setUpSearch();
setUpTalk();
watchServer(({ index, llm }) => {
  showWhetherIndexed(index);
  showTab("talk", Boolean(llm));
});
