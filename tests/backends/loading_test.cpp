/* Which files count as plugins, and which of those are accepted. */
#include "sandbox.h"

#include <dlfcn.h>
#include <sys/stat.h>

namespace {

class Loading : public Sandbox {
protected:
    /* The plugin "bad" is refused when named, is listed with the reason, and harms nothing. */
    void expect_rejected(const std::string &reason) const {
        run([&] {
            EXPECT_EQ(predict(), "omp");
            EXPECT_THAT(predict("bad"), Fails(GB_ERROR_UNAVAILABLE, reason));
            const Listing listing;
            EXPECT_THAT(listing["bad"].problem, HasSubstr(reason));
            EXPECT_FALSE(listing["bad"].offers & 1U << GB_JOB_PREDICT);
            EXPECT_TRUE(listing["omp"].chosen & 1U << GB_JOB_PREDICT);
            EXPECT_LE(events("bad", "entry"), 1);
        });
    }
};

TEST_F(Loading, OlderMinorReadsAsZerosPastItsEnd) {
    install("old", fake_cpu(FAKE_OLDER_MINOR));
    run([] {
        const gb_plugin *table;
        int32_t ordinal;
        gb_error error;
        ASSERT_EQ(gb_backend_table("old", &table, &ordinal, &error), GB_OK) << error.message;
        EXPECT_EQ(table->size, sizeof(gb_plugin));
        EXPECT_EQ(table->device->size, sizeof(gb_device_slots));
        EXPECT_EQ(table->device->parallel_for, nullptr);
        EXPECT_EQ(predict(), "old");
        EXPECT_EQ(explain(), "omp");
    });
}

TEST_F(Loading, PluginOfTheFirstAbiStillWorks) {
    fs::copy_file(FIRST_ABI_PLUGIN, path_of("first"));
    run([] {
        const support::Table table = support::make_table(500, 6, 0, 1, 0.1);
        const support::Model model = support::train(table, {{"rounds", "5"}});
        const std::vector<double> predictions = support::predict(model, table.matrix());
        EXPECT_STREQ(gb_backend_last_used(), "first");
        EXPECT_EQ(predictions, support::predict(model, table.matrix(), support::on("omp")));
        EXPECT_EQ(explain(), "omp");
        const Listing listing;
        EXPECT_STREQ(listing["first"].devices[0].info->name, "First ABI");
    });
}

TEST_F(Loading, NewerMinorIsCutToOurSize) {
    install("new", fake_cpu(FAKE_NEWER_MINOR));
    run([] {
        EXPECT_EQ(predict(), "new");
        EXPECT_EQ(explain(), "new");
        EXPECT_EQ(Listing()["new"].abi_minor, GB_ABI_MINOR + 7);
    });
}

TEST_F(Loading, OtherMajorIsRejected) {
    install("bad", fake_cpu(FAKE_OTHER_MAJOR));
    expect_rejected("wrong ABI: the plugin has version " + std::to_string(GB_ABI_MAJOR + 1));
    run([] { EXPECT_EQ(Listing()["bad"].abi_major, GB_ABI_MAJOR + 1); });
}

TEST_F(Loading, MissingRequiredGroupIsNamed) {
    install("bad", fake_cpu(FAKE_NO_MEMORY_GROUP));
    expect_rejected("the memory group");
}

TEST_F(Loading, MissingTrainingGroupIsNamed) {
    install("bad", fake_cpu(FAKE_NO_SPLIT_GROUP));
    expect_rejected("the split group");
}

TEST_F(Loading, MissingSlotIsNamed) {
    install("bad", fake_cpu(FAKE_EMPTY_SLOT));
    expect_rejected("histogram.partition");
}

TEST_F(Loading, FailingEntryGivesItsMessage) {
    install("bad", fake_cpu(FAKE_ENTRY_FAILS));
    expect_rejected("the licence has expired");
}

TEST_F(Loading, FailingEntryWithoutAMessageGetsOne) {
    install("bad", fake_cpu(FAKE_ENTRY_FAILS_SILENTLY));
    expect_rejected("without saying why");
}

TEST_F(Loading, MissingDependencyIsNamed) {
    fs::copy_file(NEEDY_PLUGIN, path_of("bad"));
    expect_rejected("libfake_dependency.so");
}

TEST_F(Loading, LibraryWithoutTheEntryIsRejected) {
    fs::copy_file(PLAIN_LIBRARY, path_of("bad"));
    expect_rejected("does not export gb_plugin_entry");
}

TEST_F(Loading, FileThatIsNoLibraryIsRejected) {
    write_file(path_of("bad"), std::string(200, 'x'));
    expect_rejected("does not load");
}

TEST_F(Loading, PipeIsNotWaitedOn) {
    ASSERT_EQ(mkfifo(path_of("bad").c_str(), 0600), 0);
    expect_rejected("is not a file");
}

/* ---- The search path ------------------------------------------------------------------------ */

TEST_F(Loading, WorkingDirectoryIsNeverSearched) {
    install("here", fake_cpu());
    run([&] {
        fs::current_path(plugins);
        setenv("GB_PLUGIN_PATH", ":.:../plugins::", 1);
        for (const char *const request : {"here", "libgb_here.so", "./libgb_here.so"})
            EXPECT_THAT(predict(request), Fails(GB_ERROR_ARGUMENT, "unknown backend"));
        EXPECT_EQ(predict("cpu"), "omp");
        EXPECT_EQ(events("here", "entry"), 0);
        EXPECT_EQ(notices("ignoring '.' in GB_PLUGIN_PATH"), 1);
    });
}

TEST_F(Loading, FirstFileOfANameWins) {
    install("twin", fake_cpu());
    install("omp", fake_cpu());
    install_at(root / "later/libgb_twin.so", fake_cpu(FAKE_SOUND, 400));
    install_at(root / "later/libgb_other.so", fake_cpu());
    run([&] {
        const std::string folders =
            plugins.string() + ":" + (root / "absent").string() + ":" + (root / "later").string();
        setenv("GB_PLUGIN_PATH", folders.c_str(), 1);
        const Listing listing;
        EXPECT_EQ(listing["twin"].path, path_of("twin"));
        EXPECT_EQ(listing["omp"].path, path_of("omp"));
        EXPECT_EQ(listing["other"].path, root / "later/libgb_other.so");
        EXPECT_EQ(notices("cannot look for plugins in"), 1);
    });
}

TEST_F(Loading, ReservedNamesAreIgnored) {
    install("cpu", fake_cpu());
    install("a:1", fake_cpu());
    run([&] {
        EXPECT_EQ(predict("cpu"), "omp");
        EXPECT_EQ(notices("ignoring"), 2);
    });
}

TEST_F(Loading, AllPathsToAFileAreOneBackend) {
    install("found", fake_cpu());
    const fs::path outside = root / "elsewhere/any.name";
    install_at(outside, fake_cpu());
    fs::create_symlink(outside, root / "link");
    run([&] {
        EXPECT_EQ(predict(path_of("found").c_str()), "found");
        EXPECT_EQ(predict(outside.c_str()), outside);
        EXPECT_EQ(predict((root / "link:0").c_str()), outside);
        EXPECT_EQ(count_lines(outside.string() + ".events", "entry"), 1);
        EXPECT_THAT(predict((root / "absent").c_str()),
                    Fails(GB_ERROR_UNAVAILABLE, "No such file"));

        setenv("GB_BACKEND", outside.c_str(), 1);
        EXPECT_TRUE(Listing()[outside].chosen & 1U << GB_JOB_TRAIN);
    });
}

TEST_F(Loading, OwnFolderIsFoundAfterTheWorkingDirectoryChanges) {
    fake_settings proven = fake_cpu();
    proven.proven = true;
    install_at(root / "lib/libgb_beside.so", proven);
    fs::copy_file(CORE_LIBRARY, root / "lib/libgb.so");
    run([&] {
        fs::current_path(root);
        void *const library = dlopen("lib/libgb.so", RTLD_NOW | RTLD_LOCAL);
        ASSERT_NE(library, nullptr) << dlerror();
        fs::current_path("/");
        const auto table_of =
            reinterpret_cast<decltype(&gb_backend_table)>(dlsym(library, "gb_backend_table"));
        const gb_plugin *table;
        int32_t ordinal;
        gb_error error;
        ASSERT_EQ(table_of("beside", &table, &ordinal, &error), GB_OK) << error.message;
        EXPECT_TRUE(table->proven);
    });
}

/* ---- Sidecars ------------------------------------------------------------------------------- */

TEST_F(Loading, PluginWithoutItsHardwareIsOpenedOnlyOnRequest) {
    install("card", fake_gpu());
    write_sidecar("card", "# /\n\n*\n" + (root / "card[0-9]").string() + "\n");
    run([&] {
        EXPECT_EQ(train(), "omp");
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(explain("omp"), "omp");
        EXPECT_EQ(events("card", "entry"), 0);
        EXPECT_EQ(notices(), 0);
        EXPECT_EQ(predict("card"), "card:0");
    });
    run([] { EXPECT_EQ(predict("gpu"), "card:0"); });
    run([] {
        const Listing listing;
        EXPECT_EQ(listing["card"].device_count, 1);
        EXPECT_FALSE(listing["card"].chosen & 1U << GB_JOB_PREDICT);
    });
}

TEST_F(Loading, AnyMatchingPatternOpensThePlugin) {
    install("card", fake_gpu());
    write_file(root / "my card7", "");
    write_sidecar("card", (root / "absent").string() + "\r\n  " + (root / "my card[0-9]").string() +
                              "  # The device.\r\n");
    run([] { EXPECT_EQ(predict(), "card:0"); });
}

TEST_F(Loading, PresentHardwareWithoutADeviceIsReportedOnce) {
    install("card", fake_gpu(FAKE_NO_DEVICE));
    write_sidecar("card", root);
    run([&] {
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(train(), "omp");
        EXPECT_EQ(notices("not using the card backend: no fake device"), 1);
    });
}

TEST_F(Loading, PresentHardwareWithABrokenPluginIsReportedForALargeJob) {
    fs::copy_file(NEEDY_PLUGIN, path_of("card"));
    write_sidecar("card", root);
    run([&] {
        EXPECT_EQ(train(), "omp");
        EXPECT_EQ(notices(), 0);
        EXPECT_EQ(train("auto", "reg:squarederror", "1000000"), "omp");
        EXPECT_EQ(notices("not using the card backend: the plugin does not load"), 1);
    });
}

} // namespace
