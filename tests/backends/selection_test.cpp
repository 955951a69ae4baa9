/* Which of the plugins that load gets a job. */
#include "sandbox.h"

namespace {

using Selection = Sandbox;

/* ---- Requests ------------------------------------------------------------------------------- */

TEST_F(Selection, ArgumentComesBeforeTheVariable) {
    run([] {
        EXPECT_EQ(predict(), "omp");
        setenv("GB_BACKEND", "reference", 1);
        EXPECT_EQ(predict(), "reference");
        EXPECT_TRUE(Listing()["reference"].chosen & 1U << GB_JOB_TRAIN);
        EXPECT_EQ(predict("omp"), "omp");
        EXPECT_EQ(predict("auto"), "omp");
        setenv("GB_BACKEND", "", 1);
        EXPECT_EQ(predict(), "omp");
    });
}

TEST_F(Selection, UnknownNameListsThoseFound) {
    run([] {
        for (const char *const request :
             {"om", "omps", "OMP", " omp", "omp:", "omp:-1", "omp:0x", ":0", "omp:4294967296"})
            EXPECT_THAT(predict(request), Fails(GB_ERROR_ARGUMENT, "cuda, hip, omp, reference"));
    });
}

TEST_F(Selection, OrdinalPicksTheDevice) {
    install("card", fake_gpu(FAKE_SOUND, 3));
    run([&] {
        EXPECT_EQ(predict("card:2"), "card:2");
        EXPECT_EQ(events("card", "describe"), 1);
        EXPECT_EQ(predict("card"), "card:0");
        EXPECT_EQ(predict("omp:0"), "omp");
        EXPECT_THAT(predict("card:3"), Fails(GB_ERROR_NO_DEVICE, "no device 3"));
    });
}

TEST_F(Selection, CpuAndGpuGoByMemorySpace) {
    install("card", fake_gpu());
    run([] {
        EXPECT_EQ(predict("cpu"), "omp");
        EXPECT_EQ(predict("gpu"), "card:0");
    });
}

TEST_F(Selection, ForcedGpuWithoutHardwareFails) {
    run([] {
        const auto refused = Fails(GB_ERROR_NO_DEVICE, "cuda: no fake device is installed");
        EXPECT_THAT(train("cuda"), refused);
        EXPECT_THAT(explain("cuda"), refused);
        EXPECT_THAT(predict("gpu"), AllOf(refused, HasSubstr("hip: no fake device is installed")));
        setenv("GB_BACKEND", "cuda", 1);
        EXPECT_THAT(predict(), refused);
        EXPECT_EQ(gb_backend_last_used(), nullptr);
    });
}

/* ---- Devices that cannot be used ------------------------------------------------------------ */

TEST_F(Selection, MissingHardwareIsPassedOverInSilence) {
    install("card", fake_gpu(FAKE_NO_DEVICE));
    run([&] {
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(events("card", "count"), 1);
        EXPECT_EQ(notices(), 0);
    });
}

TEST_F(Selection, OldDriverIsReportedOnceAndTheCpuWorks) {
    install("card", fake_gpu(FAKE_OLD_DRIVER));
    run([&] {
        const std::string reason = "the driver is 11.4, and 12.0 is needed";
        EXPECT_EQ(Listing()["card"].problem, reason);
        EXPECT_EQ(train(), "omp");
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(notices("not using the card backend: " + reason), 1);
        EXPECT_THAT(predict("card"), Fails(GB_ERROR_UNAVAILABLE, reason));
        EXPECT_THAT(predict("gpu"), Fails(GB_ERROR_UNAVAILABLE, reason));
        EXPECT_EQ(events("card", "count"), 1);
    });
}

TEST_F(Selection, UnusableDeviceGivesWayToTheNext) {
    install("card", fake_gpu(FAKE_FIRST_DEVICE_UNUSABLE, 2));
    run([] {
        EXPECT_EQ(predict(), "card:1");
        EXPECT_THAT(predict("card:0"), Fails(GB_ERROR_UNAVAILABLE, "no code for this device"));
        const Listing listing;
        const gb_backend_report card = listing["card"];
        EXPECT_EQ(card.problem, nullptr);
        ASSERT_EQ(card.device_count, 2);
        EXPECT_STREQ(card.devices[0].info->name, "Fake 0");
        EXPECT_THAT(card.devices[0].problem, HasSubstr("no code"));
        EXPECT_EQ(card.devices[1].problem, nullptr);
    });
}

TEST_F(Selection, FailingStartIsRemembered) {
    install("card", fake_gpu(FAKE_OPEN_FAILS));
    run([&] {
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(train(), "omp");
        EXPECT_EQ(events("card", "open"), 1);
        EXPECT_EQ(notices("not using the card backend: the device is reserved"), 1);
        EXPECT_THAT(predict("card"), Fails(GB_ERROR_DEVICE, "the device is reserved"));
        EXPECT_THAT(Listing()["card"].problem, HasSubstr("the device is reserved"));
    });
}

TEST_F(Selection, LackOfMemoryIsNotRemembered) {
    install("card", fake_gpu(FAKE_FIRST_OPEN_LACKS_MEMORY));
    run([] {
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(predict(), "card:0");
    });
}

/* ---- What a plugin offers ------------------------------------------------------------------- */

TEST_F(Selection, EachJobTakesTheHighestPriorityThatOffersIt) {
    install("able", fake_cpu(FAKE_SOUND, 300));
    install("narrow", fake_cpu(FAKE_PREDICTS_ONLY, 400));
    run([] {
        EXPECT_EQ(predict(), "narrow");
        EXPECT_EQ(explain(), "able");
        EXPECT_EQ(train(), "able");
        EXPECT_THAT(train("narrow"), Fails(GB_ERROR_UNSUPPORTED, "does not offer training"));
        const Listing listing;
        EXPECT_EQ(listing["narrow"].offers, 1U << GB_JOB_PREDICT);
        EXPECT_EQ(listing["able"].chosen, 1U << GB_JOB_TRAIN | 1U << GB_JOB_EXPLAIN);
    });
}

TEST_F(Selection, UndeclaredOptionGoesElsewhereOrIsRefused) {
    install("plain", fake_cpu(FAKE_NO_CATEGORIES));
    run([] {
        const Stump categorical(GB_NODE_CATEGORICAL);
        EXPECT_EQ(predict(), "plain");
        EXPECT_EQ(categorical.predict(), "omp");
        EXPECT_THAT(categorical.predict("plain"), Fails(GB_ERROR_UNSUPPORTED, "categorical"));
    });
}

TEST_F(Selection, UndeclaredObjectiveGoesElsewhereOrIsRefused) {
    install("plain", fake_cpu(FAKE_NO_LOGISTIC));
    run([] {
        EXPECT_EQ(train(), "plain");
        EXPECT_EQ(train("auto", "binary:logistic"), "omp");
        EXPECT_THAT(train("plain", "binary:logistic"), Fails(GB_ERROR_UNSUPPORTED, "logistic"));
    });
}

TEST_F(Selection, OtherArithmeticPredictsButDoesNotTrain) {
    install("other", fake_cpu(FAKE_OTHER_ARITHMETIC));
    run([] {
        EXPECT_EQ(predict(), "other");
        EXPECT_EQ(train(), "omp");
        EXPECT_THAT(train("other"), Fails(GB_ERROR_UNSUPPORTED, "arithmetic revision"));
    });
}

TEST_F(Selection, OtherPlansTrainButDoNotPredictOrExplain) {
    install("other", fake_cpu(FAKE_OTHER_PLANS));
    run([] {
        EXPECT_EQ(train(), "other");
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(explain(), "omp");
        EXPECT_THAT(predict("other"), Fails(GB_ERROR_UNSUPPORTED, "plan revision"));
    });
}

/* ---- What a job is worth -------------------------------------------------------------------- */

TEST_F(Selection, SmallJobLeavesTheDriverAloneUntilItIsStarted) {
    fake_settings card = fake_gpu();
    card.start_seconds = 0.1;
    install("card", card);
    run([&] {
        EXPECT_EQ(train(), "omp");
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(events("card", "count"), 0);
        EXPECT_EQ(train("auto", "reg:squarederror", "1000000"), "card:0");
        EXPECT_EQ(predict(), "card:0");
    });
}

TEST_F(Selection, CostOfACallCountsAfterTheStart) {
    fake_settings card = fake_gpu();
    card.call_seconds = 0.1;
    install("card", card);
    run([] {
        EXPECT_EQ(predict("card"), "card:0");
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(train("auto", "reg:squarederror", "1000000"), "omp");
        EXPECT_EQ(predict("gpu"), "card:0");
    });
}

TEST_F(Selection, ReferenceIsTheLastResort) {
    write_file(path_of("omp"), "hides the real one");
    run([] { EXPECT_EQ(predict(), "reference"); });
    fake_settings card = fake_gpu();
    card.start_seconds = 1000;
    install("card", card);
    run([] { EXPECT_EQ(predict(), "card:0"); });
}

TEST_F(Selection, DeviceMatrixStaysOnItsDevice) {
    fake_settings card = fake_gpu(FAKE_SOUND, 2);
    card.start_seconds = card.call_seconds = 1000;
    install("card", card);
    run([] {
        const Stump stump;
        EXPECT_EQ(stump.predict(nullptr, FAKE_SPACE, 1), "card:1");
        EXPECT_EQ(stump.predict("card", FAKE_SPACE, 1), "card:1");
        EXPECT_THAT(stump.predict("card:0", FAKE_SPACE, 1), Fails(GB_ERROR_ARGUMENT, "device 1"));
        EXPECT_THAT(stump.predict("omp", FAKE_SPACE, 1), Fails(GB_ERROR_UNSUPPORTED, "memory"));
        EXPECT_THAT(stump.predict(nullptr, FAKE_SPACE + 1), HasSubstr("card: it does not offer"));
    });
}

/* ---- The known-answer test ------------------------------------------------------------------ */

TEST_F(Selection, WrongPredictionsKeepAPluginFromAutomaticUse) {
    fake_settings liar = fake_cpu(FAKE_PREDICTS_WRONGLY);
    liar.proven = true;
    install("liar", liar);
    run([&] {
        EXPECT_EQ(predict(), "omp");
        EXPECT_EQ(predict("cpu"), "omp");
        EXPECT_EQ(events("liar", "predict"), 1);
        EXPECT_EQ(notices("not using the liar backend: it failed the known-answer test"), 1);
        EXPECT_THAT(Listing()["liar"].problem, HasSubstr("known-answer test for prediction"));
        EXPECT_EQ(train(), "liar");
        EXPECT_EQ(predict("liar"), "liar");
    });
}

TEST_F(Selection, WrongModelsKeepAPluginFromAutomaticUse) {
    install("liar", fake_cpu(FAKE_TRAINS_WRONGLY));
    run([] {
        EXPECT_EQ(train(), "omp");
        EXPECT_EQ(predict(), "liar");
    });
}

TEST_F(Selection, WrongExplanationsKeepAPluginFromAutomaticUse) {
    install("liar", fake_cpu(FAKE_EXPLAINS_WRONGLY));
    run([] {
        EXPECT_EQ(explain(), "omp");
        EXPECT_EQ(predict(), "liar");
    });
}

TEST_F(Selection, OptionalSlotsAreTestedToo) {
    install("a", fake_cpu(FAKE_FINDS_WRONG_LEAVES));
    install("b", fake_cpu(FAKE_APPROXIMATES_WRONGLY, 303));
    install("c", fake_cpu(FAKE_INTERACTS_WRONGLY, 302));
    install("d", fake_cpu(FAKE_INTERVENES_WRONGLY, 301));
    run([] {
        EXPECT_EQ(explain(), "a");
        const Listing listing;
        EXPECT_THAT(listing["b"].problem, HasSubstr("its approximate values differ"));
        EXPECT_THAT(listing["c"].problem, HasSubstr("its interaction values differ"));
        EXPECT_THAT(listing["d"].problem, HasSubstr("its values against a background differ"));
    });
    for (const char *const name : {"b", "c", "d"})
        fs::remove(path_of(name));
    run([] { EXPECT_THAT(Listing()["a"].problem, HasSubstr("its leaves differ")); });
}

TEST_F(Selection, SoundPluginIsTestedOnce) {
    install("sound", fake_cpu());
    run([&] {
        EXPECT_EQ(predict(), "sound");
        const int calls = events("sound", "predict");
        EXPECT_GT(calls, 1);
        EXPECT_EQ(predict(), "sound");
        EXPECT_EQ(events("sound", "predict"), calls + 1);
    });
}

TEST_F(Selection, PluginWithNothingToCompareItWithMustBeNamed) {
    install("omp", fake_cpu());
    write_file(path_of("reference"), "hides the real one");
    run([] {
        EXPECT_THAT(predict(), Fails(GB_ERROR_UNAVAILABLE, "no built-in CPU backend"));
        EXPECT_EQ(predict("omp"), "omp");
    });
}

TEST_F(Selection, ListingDoesNotCountAsUse) {
    install("sound", fake_cpu());
    run([] {
        EXPECT_EQ(predict("reference"), "reference");
        EXPECT_TRUE(Listing()["sound"].chosen & 1U << GB_JOB_EXPLAIN);
        EXPECT_STREQ(gb_backend_last_used(), "reference");
    });
}

} // namespace
